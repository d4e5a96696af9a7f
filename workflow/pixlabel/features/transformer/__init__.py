"""DINOv2's vision transformer: in ONNX Runtime on the CPU, and in PyTorch on a GPU."""

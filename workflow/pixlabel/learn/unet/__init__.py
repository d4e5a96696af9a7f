"""A small U-Net. `descent` and `torch_layers` import PyTorch, and the rest does not."""

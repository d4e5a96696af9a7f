"""A small U-Net. `layers` and `descent` import PyTorch, and the rest does not."""

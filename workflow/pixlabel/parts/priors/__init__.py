"""What an image as a whole says about its classes."""

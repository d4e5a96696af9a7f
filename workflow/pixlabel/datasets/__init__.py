"""From folders of images and masks to a checked, paired and split dataset."""

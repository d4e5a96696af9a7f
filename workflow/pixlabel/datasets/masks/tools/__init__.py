"""The annotations of QuPath, ImageJ, Labkit and YOLO. All lie on their image as it is stored."""

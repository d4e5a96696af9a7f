"""Images as their files store them. Each family of files has a reader, on that family's own library."""

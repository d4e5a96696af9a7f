"""Training, the model and batch labelling, as functions in the caller's process."""

"""What a mask file holds, and which of its values mean which class."""

"""Expression matrices, in every format."""

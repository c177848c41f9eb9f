"""Another tool's table of differential expression."""

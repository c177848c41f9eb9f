"""Data types, gene alignment, errors and seeds."""

"""A run's concepts: finding, describing and saving them."""

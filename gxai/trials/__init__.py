"""A benchmark: simulations, models, methods and seeds, crossed."""

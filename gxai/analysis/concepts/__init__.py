"""The concepts of a fitted model: finding, matching and describing them."""

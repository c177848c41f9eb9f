"""The public face of a run: load, call one function, save."""

"""Whole analyses and the run folder."""

"""Preprocessing, networks, training and the classifiers."""

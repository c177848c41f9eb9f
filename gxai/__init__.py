"""Explain classifiers of gene expression."""

"""Cohorts with planted groups of genes."""

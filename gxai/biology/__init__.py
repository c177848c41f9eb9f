"""From a score per gene to pathways, regulators and modules."""

"""Any file as lines, rows and tables."""

"""Labels, patients and sample ids."""

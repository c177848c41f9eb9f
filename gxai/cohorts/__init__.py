"""A second cohort, replication and signatures."""

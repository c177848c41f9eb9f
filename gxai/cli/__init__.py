"""The command line: each module parses and prints, nothing else."""

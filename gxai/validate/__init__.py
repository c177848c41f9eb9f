"""Which findings to believe: nulls, controls, stability and checks."""

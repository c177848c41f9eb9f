"""Gene sets, networks and co-expression turned into one gene graph."""

"""Gene sets, networks, gene maps and a simulation's truth."""

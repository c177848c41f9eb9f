"""From samples' explanations to classes, pathways and prototypes."""

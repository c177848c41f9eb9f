"""From samples' explanations to class scores and prototypes."""

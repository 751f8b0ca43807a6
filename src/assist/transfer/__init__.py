"""Moving tasks in from other tools, and out."""

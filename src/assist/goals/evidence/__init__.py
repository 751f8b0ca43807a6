"""What shows that a step is done."""

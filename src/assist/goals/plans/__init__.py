"""Reading a plan into steps."""

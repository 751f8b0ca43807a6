"""A run: its record, its phases and its result."""

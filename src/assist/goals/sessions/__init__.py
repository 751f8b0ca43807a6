"""Starting a program, and reading what it says."""

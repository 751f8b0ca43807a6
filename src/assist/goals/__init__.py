"""Keeps a goal moving unattended, one step at a time."""

"""Gives each task a verdict. Never writes a task."""

"""Stores tasks and guards their changes of state. Never decides what is due."""

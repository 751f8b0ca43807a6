"""Runs due checks, records done or fail, and reports. Never pauses a task."""

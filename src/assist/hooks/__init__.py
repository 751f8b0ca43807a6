"""Reminders inside agent sessions: answering a CLI's hooks, and putting them into its settings."""

"""Reminders inside agent sessions: the answers to a CLI's hooks. `agents/` puts those into its settings."""

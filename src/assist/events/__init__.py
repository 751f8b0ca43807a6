"""Notices changes in other tools' state files. Never asks those tools to change."""

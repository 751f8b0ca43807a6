"""Brings what needs attention to people and agents. Holds no rules of its own."""

"""Turns text into instants and recurrences into slots. Never reads the clock."""

"""The memory and alarm clock of AI coding agents."""

__version__ = "0.1.0"

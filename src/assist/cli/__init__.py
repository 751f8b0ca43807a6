"""Parses arguments, prints and exits. Nothing else does."""

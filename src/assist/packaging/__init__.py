"""The archive and the shell shims, made from whichever copy of the package is running."""

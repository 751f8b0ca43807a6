"""The back end for Windows' own Python: files, locks, paths, local time and streams. It supervises no command."""

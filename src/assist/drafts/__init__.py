"""Makes a task of what someone typed."""

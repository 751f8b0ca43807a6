"""Every write, rename, fsync, lock and child process."""

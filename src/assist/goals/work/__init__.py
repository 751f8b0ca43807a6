"""Trees: the snapshots around each run, the folders that runs work in, and the goal's branch."""

"""The monitor page: one HTML file that needs nothing else."""

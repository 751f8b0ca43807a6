"""What a timer calls, and installing that timer."""

"""Two-way sync with a wiki that is a git repository. Each book has one page there."""

"""What a wake does: the pure table, the facts that it reads, and the lanes that act on it."""

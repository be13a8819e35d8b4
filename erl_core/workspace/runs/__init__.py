"""Making runs by linking, refreshing and training, and choosing the one in force."""

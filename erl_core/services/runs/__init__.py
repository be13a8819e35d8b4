"""Making runs, and choosing the one in force."""

"""Long work in a worker process, and the supervisor that watches it."""

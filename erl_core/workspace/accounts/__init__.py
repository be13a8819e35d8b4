"""Who may sign in, and to which projects."""

"""What a user can do in a workspace. Every service takes the acting user."""

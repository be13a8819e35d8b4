"""The review card, and the routes that it talks to."""

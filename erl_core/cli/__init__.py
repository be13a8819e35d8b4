"""The erlink command."""

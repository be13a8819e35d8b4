"""The erlink server."""

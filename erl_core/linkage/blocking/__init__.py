"""Blockers give each A record a few candidates from B."""

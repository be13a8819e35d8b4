"""Linking new versions of a project's files."""

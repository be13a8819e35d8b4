"""Single records against an index of file B."""

"""Erasing a record, removing old runs and versions, and the access log."""

"""Lookups: the JSON route, the reconciliation service, and the box and tokens on Results."""

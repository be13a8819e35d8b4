"""Clusters and their ids, merged records, and changes between runs."""

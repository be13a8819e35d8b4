"""Bytes to tables of text, and back."""

"""Comparers turn candidate pairs into numbers, field by field."""

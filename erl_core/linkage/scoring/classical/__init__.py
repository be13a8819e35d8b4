"""Exact, all-but-one and Fellegi–Sunter linkage."""

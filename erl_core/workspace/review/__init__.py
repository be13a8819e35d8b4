"""The clerks' work, and the labels that it gives."""

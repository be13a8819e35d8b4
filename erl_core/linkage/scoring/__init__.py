"""Scorers turn comparisons into probabilities."""

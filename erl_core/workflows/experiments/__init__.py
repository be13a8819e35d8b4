"""Comparing methods on labelled records: trials, what they measure, and the tables that sum them up."""

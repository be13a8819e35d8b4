"""Which distinct values of one column are spellings of the same thing."""

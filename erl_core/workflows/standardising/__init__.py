"""One standard spelling for each value of a column."""

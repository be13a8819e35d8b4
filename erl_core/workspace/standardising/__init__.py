"""One standard spelling for each value of a column: proposing, changing and downloading the mapping."""

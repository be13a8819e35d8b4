"""Reading, explaining and exporting the result."""

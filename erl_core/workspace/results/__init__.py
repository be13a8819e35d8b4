"""Reading, explaining, correcting and exporting the result, and what new files changed in it."""

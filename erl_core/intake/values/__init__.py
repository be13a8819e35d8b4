"""What a column holds, and its values in standard form."""

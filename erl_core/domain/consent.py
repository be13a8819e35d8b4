"""How much may change unasked. It imports nothing, since the command's help shows it."""

MOST_CHANGE = 0.2
"""The share of a file's rows, or of the links, that may go without a person's consent."""

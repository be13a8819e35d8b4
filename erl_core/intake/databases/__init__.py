"""Tables in databases, named as URL#table."""

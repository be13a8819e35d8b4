"""A project's files, fields, rules and truth."""

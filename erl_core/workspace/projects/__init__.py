"""Making a project, and giving it files, fields and rules."""

"""The only code that opens the workspace database."""

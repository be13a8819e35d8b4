"""Single records against an indexed file: read them, take their few candidates, and run the stages on those."""

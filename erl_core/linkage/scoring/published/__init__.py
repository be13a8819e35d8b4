"""The methods of the published transformer workflow."""

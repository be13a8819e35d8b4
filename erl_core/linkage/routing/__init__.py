"""Which cases go to the cross-encoder and to clerks, and in what order."""

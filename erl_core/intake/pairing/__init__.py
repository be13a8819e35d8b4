"""Which columns of two files hold the same thing."""

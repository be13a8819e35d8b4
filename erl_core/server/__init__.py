"""The web server: the shell around every screen, sign-in, and the routes."""

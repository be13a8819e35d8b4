"""Whole tasks that need no workspace, shared by the worker, the command line and the Python API."""

"""Rebuilds the prior that ships with the linker. No part of the installed package."""

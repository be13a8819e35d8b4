"""The parts of the Methods screen."""

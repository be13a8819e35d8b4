"""The parts of the Team screen."""

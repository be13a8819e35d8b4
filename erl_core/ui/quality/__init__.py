"""The parts of the Quality screen."""

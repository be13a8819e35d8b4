"""The parts of the Entities screen."""

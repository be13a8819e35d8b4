"""Speed and accuracy measurements. Run `python -m benchmarks` for the list."""

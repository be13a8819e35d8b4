"""Files with a known truth, generated and public, for the training and the benchmarks alike."""

"""What labels add to the label-free scores: one Bayesian correction, and the questions that would narrow it most."""

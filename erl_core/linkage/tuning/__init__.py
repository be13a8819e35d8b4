"""Fine-tuning transformers, and the gate that they must pass."""

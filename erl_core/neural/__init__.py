"""The bi-encoder, the cross-encoder and their fine-tuning: the only code that imports torch."""

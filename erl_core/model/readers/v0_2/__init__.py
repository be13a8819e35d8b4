"""All that models saved by release 0.2.0 need, and newer ones do not. Such a model is applied, and never fitted."""

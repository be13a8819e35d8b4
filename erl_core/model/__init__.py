"""The saved model: its files, and the readers of those that earlier releases wrote."""

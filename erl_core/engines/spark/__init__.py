"""The default method on Spark. Spark joins and groups; each task runs the local engine's stage functions on a part."""

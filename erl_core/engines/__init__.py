"""Three ways to feed the pipeline: whole files in memory, single records against an index, and parts on Spark."""

"""Settings, result types, stage protocols and errors: the words that every other layer uses."""

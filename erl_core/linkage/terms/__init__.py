"""Records as the stages read them: distinct values, their terms, and how common each is."""

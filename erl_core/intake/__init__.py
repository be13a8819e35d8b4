"""From files to records: reading, preparing, profiling, and pairing fields."""

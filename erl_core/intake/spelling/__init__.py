"""How two files spell the same value: in another script, another romanisation, or abbreviated."""

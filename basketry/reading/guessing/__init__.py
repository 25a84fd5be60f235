"""Guesses the read options that were left out. `proposing` is the entry point."""

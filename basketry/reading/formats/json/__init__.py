"""JSON and JSON Lines. `parsing` is the entry point."""

"""The HTTP API, and what it shares with the workers."""

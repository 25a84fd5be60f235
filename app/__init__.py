"""The HTTP API, the workbench, the store in Redis and the launcher."""

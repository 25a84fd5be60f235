"""The `basketry` command: `mine`, and the way in to the service's commands."""

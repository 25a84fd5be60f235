"""The lines of several sources as one table."""

"""The table that formats produce and layouts consume, and access to its columns."""

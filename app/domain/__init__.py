"""Parameters, records, errors, result tables and measures. No I/O."""

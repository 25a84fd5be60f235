"""Arrays in, arrays out. Knows nothing of Redis, RQ or HTTP."""

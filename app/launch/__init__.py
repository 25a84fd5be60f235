"""`basketry serve`: a private Redis, the API and the workers, kept running on one machine."""

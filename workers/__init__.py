"""The RQ workers, which run the library's jobs on the data in Redis."""

"""The service's back: RQ workers, which run the library's jobs on the store."""

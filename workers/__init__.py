"""The RQ workers: reading files and mining them."""

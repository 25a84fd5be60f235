"""A data set from its base, its files and its catalogue."""

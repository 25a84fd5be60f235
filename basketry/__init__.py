"""Frequent itemsets and association rules. This is the library; `app` and `workers` serve it."""

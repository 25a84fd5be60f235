"""Recommending items: learning rules, indexing them, scoring baskets and evaluating the hits."""

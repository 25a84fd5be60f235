"""Frequent, closed and maximal itemsets and generators, by VBM or DHP."""

"""Recognising a job's transactions in another data set, so that no rule is tested on its own."""

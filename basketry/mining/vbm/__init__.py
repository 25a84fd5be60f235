"""Vertical Boolean Mining (Ibrahim, Marghny and Abdelaziz). Section numbers are the paper's."""

"""Bytes to a table: one module for each format. `detection` chooses among them."""

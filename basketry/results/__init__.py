"""Result tables: their columns, how they are kept, queries and downloads.

A table is read a chunk at a time, and no bulk path makes a Python object for each row.
"""

"""Everything that is done with a stored result: queries, downloads, recommendations, the report.

A result is read a chunk at a time, and no bulk path makes a Python object for each row.
"""

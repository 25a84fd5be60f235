"""The work of each kind of job, in a file of the kind's name, and that of reading a data set.

A file has `work(task)`, which returns the job's summary. Work that several workers can share
returns `Parts` instead; `part(task)` is then called for each, and `join(task)` after the last.
"""

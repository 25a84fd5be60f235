"""Each module is a section, whose `run(bench)` yields tables."""

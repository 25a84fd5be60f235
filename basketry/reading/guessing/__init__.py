"""Guesses the read options that were left out. `proposing` is the entry point.

1. `delimiters` and `separators` find what stands between cells, and between a list's items.
2. `frames` proposes where the data starts and ends.
3. `survey` computes facts about each column, from its name (`roles`) and its values (`sample`).
4. Each module of `layouts` says which facts speak for its layout.
5. `suspicions` tries a proposal on some rows, and looks for signs of a misreading.

A column's name may rank a reading, but never rules one out. A reading is used unasked only if it
is the one likely reading and nothing in its baskets is suspicious.
"""

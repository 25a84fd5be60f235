"""A data set in memory: its lines and columns, what their cells mean, and selecting from them."""

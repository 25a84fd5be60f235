"""Jobs. `kinds` has a file for each kind, and `running` carries one out on any `Storage`."""

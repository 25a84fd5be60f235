"""The compiled scanner that splits delimited text into cells."""

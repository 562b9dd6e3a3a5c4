"""Work on many files at once."""

"""Which header each column is read from, and by which settings."""

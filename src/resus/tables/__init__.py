"""Reading a user's table: declarations, settings, mapping, exclusions and splits."""

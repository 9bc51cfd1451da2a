"""Timed intensive-care readings, from any database, made into windows."""

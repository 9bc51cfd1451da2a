"""The public functions, and the run folder."""

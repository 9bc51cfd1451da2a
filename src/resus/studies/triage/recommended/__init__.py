"""The recommended risk model."""

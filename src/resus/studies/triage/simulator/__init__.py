"""Simulated visits, and how a model truly does on them."""

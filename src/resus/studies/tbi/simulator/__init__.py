"""Simulated stays, and what any advice would truly do for them."""

"""Simulated arrests, and what any policy would truly do for them."""

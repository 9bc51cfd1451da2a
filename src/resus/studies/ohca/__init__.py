"""Cardiac arrest: how long to stay on scene."""

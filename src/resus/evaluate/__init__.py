"""Estimates with intervals: discrimination, calibration and off-policy value."""

"""What the timed processes run. A peer's modules import nothing of resus."""

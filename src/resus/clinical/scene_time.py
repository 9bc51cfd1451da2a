"""What counts as leaving the scene of a cardiac arrest early."""

# To leave this soon makes sense only on the way to something that the scene cannot offer.
EARLY_MIN = 6

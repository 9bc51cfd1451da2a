"""How soon a crew may be told to leave the scene of a cardiac arrest.

No guideline gives these numbers. docs/methods/ohca.md and each report say what they rest on.
"""

# To leave this soon makes sense only on the way to something that the scene cannot offer.
EARLY_MIN = 6
# The default limits: three 2-minute cycles for anyone, and four with no known ECPR destination.
EARLIEST_MIN = 6
EARLIEST_NO_ECPR_MIN = 8

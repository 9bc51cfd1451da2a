"""The words by which the interfaces know a triage model's reasons.

Saved models hold them, and users' programs look for them, so they are never reworded.
"""

DANGEROUS, EXTREME, TIME_CRITICAL, NEWS2 = "Dangerous", "Extreme", "Time-critical", "NEWS2"
# A sentence that tells why a patient who is not scored has an alert starts with one of these.
OF_A_RULE = (DANGEROUS, EXTREME, TIME_CRITICAL, NEWS2)
# In each sentence that warns that the lack of an alert means little.
NOT_RECOGNISED = "not recognised"

"""Who will need critical care."""

"""Published clinical scores and rules, as cited tables."""

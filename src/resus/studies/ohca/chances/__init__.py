"""Models of how an arrest unfolds, which both the policy and its evaluation rest on."""

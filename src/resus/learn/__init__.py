"""Networks, one training loop and general learners. Nothing here knows medicine."""

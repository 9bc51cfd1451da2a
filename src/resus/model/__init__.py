"""The saved model and its scoring. Nothing here imports a training library."""

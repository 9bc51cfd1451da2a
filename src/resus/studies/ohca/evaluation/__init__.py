"""The one evaluation, which judges both methods."""

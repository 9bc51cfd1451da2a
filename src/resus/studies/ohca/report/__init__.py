"""The cardiac-arrest report: the same for both methods, and for a validation."""

"""The audit log, and the table that it exports."""

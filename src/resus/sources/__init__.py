"""Importers from public data formats into the study columns."""

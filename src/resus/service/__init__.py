"""The point of care: HTTP, FHIR, CDS Hooks and the offline page."""

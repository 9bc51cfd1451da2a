"""FHIR R4: a chart in, a RiskAssessment out."""

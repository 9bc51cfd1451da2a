"""The paper's tables and figures, a file for each section of the report."""

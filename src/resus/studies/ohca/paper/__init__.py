"""The method of doi:10.1038/s41746-024-01278-3, with its tables and figures."""

"""The method of Choi et al. (npj Digital Medicine 2024), with its tables and figures."""

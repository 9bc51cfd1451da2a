"""The HTML report, its tables and its shared figures."""

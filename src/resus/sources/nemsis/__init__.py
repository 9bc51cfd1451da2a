"""NEMSIS v3.4 and v3.5 EMSDataSet XML."""

"""From one column's cells to values of its declared kind and unit."""

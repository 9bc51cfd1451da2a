"""MIMIC-IV, MIMIC-III and MIMIC-IV-ED, as PhysioNet distributes them."""

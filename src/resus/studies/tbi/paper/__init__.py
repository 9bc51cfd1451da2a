"""The published recipe: WD3QNE on sextiles of temperature and pressure."""

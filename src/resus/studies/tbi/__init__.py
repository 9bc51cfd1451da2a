"""Brain injury: which temperature and blood-pressure band, every two hours."""

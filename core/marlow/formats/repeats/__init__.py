"""Files of repeats: libraries of families, and the places of their copies."""

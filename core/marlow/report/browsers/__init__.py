"""What genome browsers open: tracks, and the configurations that list them."""

"""The default model's features of the genome alone."""

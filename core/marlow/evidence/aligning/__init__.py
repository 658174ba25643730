"""Aligning raw sequences to the genome, so that they can be read as evidence."""

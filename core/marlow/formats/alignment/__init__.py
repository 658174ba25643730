"""Alignments of genomes and of RNA families, and their trees."""

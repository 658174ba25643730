"""Run files, and carrying them out."""

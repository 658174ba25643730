"""Model files and trained models."""

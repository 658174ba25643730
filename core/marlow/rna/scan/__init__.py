"""Screening a whole alignment for structured RNA."""

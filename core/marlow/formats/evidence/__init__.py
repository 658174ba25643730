"""Aligned transcripts and proteins, and tracks."""

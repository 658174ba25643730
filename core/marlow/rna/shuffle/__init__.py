"""Shuffled controls."""

"""The screen for structured RNA and its shuffled controls."""

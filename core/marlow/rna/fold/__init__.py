"""Folding energies."""

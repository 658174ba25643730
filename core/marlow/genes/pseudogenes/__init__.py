"""Telling pseudogenes from genes, by what they have lost of a parent."""

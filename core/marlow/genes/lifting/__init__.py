"""Carrying the genes of another assembly or a relative over to a genome."""

"""Marlow annotates genomes: protein-coding genes and structured RNA."""

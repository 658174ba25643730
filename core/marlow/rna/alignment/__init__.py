"""Alignments as the RNA commands take them: read, chosen, cut and coded."""

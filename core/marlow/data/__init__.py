"""Sequences, annotations, alignments and genetic codes. It imports nothing else of ours."""

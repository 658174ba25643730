"""Annotations: GFF3, GTF, GenBank, EMBL and genePred."""

"""The inner loops of gene finding."""

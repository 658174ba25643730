"""Genes that people have curated, and the names that earlier annotations gave."""

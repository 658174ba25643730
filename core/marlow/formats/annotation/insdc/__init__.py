"""Output for the sequence databases: GenBank and EMBL flat files, and NCBI's feature table."""

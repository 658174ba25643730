"""Evidence about a genome: related genomes, transcripts, proteins and any other track."""

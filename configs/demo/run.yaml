# What `marlow demo` runs. README.md beside this file says whose data it is.
title: Demo on Zymoseptoria tritici
description: >-
  Trained on the first 350 genes of chromosome 2 of the wheat pathogen Zymoseptoria tritici, and
  tested on the first 150 of chromosome 9. The reference is an automatic annotation with many
  incomplete genes, so read the figures as differences between models, not as their accuracy.
  Genome and genes: Joint Genome Institute. Alignment: Dutheil, Gaillard and Stukenbrock.

genome:
  sequence: test.fa.gz
  reference: test.gff3.gz

training:
  sequence: train.fa.gz
  annotation: train.gff3.gz

models: [default, conrad-c, conrad-g]

rna:
  alignments: [windows.maf.gz]
  tools: [learned, zrnafold-dual]

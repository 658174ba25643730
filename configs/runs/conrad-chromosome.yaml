# marlow run conrad-chromosome --data DIR -o OUT
title: Conrad's models on a whole chromosome of S. pombe
description: >-
  Table 2 of DeCaprio et al. (2007), with one species: trained on chromosome I, and judged on
  chromosome III by assembled RNA-seq, which stands in for ESTs, and by the reference.

training:
  sequence: $DATA/pombe/train.fa.gz
  annotation: $DATA/pombe/train.gff3.gz
  transcripts: $DATA/pombe/transcripts.bam
genome:
  sequence: $DATA/pombe/test.fa.gz
  reference: $DATA/pombe/test.gff3.gz
  transcripts: $DATA/pombe/transcripts.bam
  cds_only: true # Conrad predicts one CDS for each gene.
models: [conrad-g, conrad-c, conrad-n, conrad-s, conrad-se]

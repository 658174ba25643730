# marlow pretrain invertebrates --data DIR --start-from invertebrates -o invertebrates.marlow
description: Insects, nematodes and other invertebrates
steps: 8000
weight_genes: 1800
genomes:
  - name: fly
    sequence: $DATA/fly/train.fa.gz
    annotation: $DATA/fly/train.gff3.gz
    share: 3.0
    validation: chr2R_5021858:8,000,001-10,500,000
  - name: C. elegans
    sequence: $DATA/celegans/train.fa.gz
    annotation: $DATA/celegans/train.gff3.gz
    share: 3.2
    validation: I:5,000,001-7,500,000
  - name: Daphnia
    sequence: $DATA/daphnia/genome.fa.gz
    annotation: $DATA/daphnia/genes.gff3.gz
    share: 1.6
    unannotated: $DATA/daphnia/missing_genes.bed
  # Most invertebrates have longer introns and more transposons than those three.
  - name: Brazil nut
    sequence: $DATA/brazil-nut/genome.fa.gz
    annotation: $DATA/brazil-nut/genes.gff3.gz
    share: 0.5
  - name: human 19
    sequence: $DATA/human19/genome.fa.gz
    annotation: $DATA/human19/genes.gff3.gz
    share: 0.4
  - name: human 15
    sequence: $DATA/human15/genome.fa.gz
    annotation: $DATA/human15/genes.gff3.gz
    share: 0.4

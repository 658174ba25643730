# marlow pretrain vertebrates --data DIR --start-from vertebrates -o vertebrates.marlow
description: Vertebrates, learned from human
steps: 16000
explicit_intron: 20000
weight_genes: 900
gene_bonus: 2
mutation: 0.25
drift: 0.25
genomes:
  - name: human 15
    sequence: $DATA/human15/genome.fa.gz
    annotation: $DATA/human15/genes.gff3.gz
    share: 0.8
  - name: human 16
    sequence: $DATA/human16/genome.fa.gz
    annotation: $DATA/human16/genes.gff3.gz
    share: 0.4
    validation: chr16:46,000,001-90,338,345
  - name: human 19
    sequence: $DATA/human19/genome.fa.gz
    annotation: $DATA/human19/genes.gff3.gz
    share: 1.05
  - name: human 20p and Xp
    sequence: $DATA/human20/train.fa.gz
    annotation: $DATA/human20/train.gff3.gz
    share: 0.6
  - name: human 1
    sequence: $DATA/human/chr1-pieces.fa.gz
    annotation: $DATA/human/chr1-pieces.gtf.gz
    share: 0.12
    flank: 5000
  - name: human LRG
    sequence: $DATA/human-genes/lrg.fa.gz
    annotation: $DATA/human-genes/lrg.gff3.gz
    share: 0.7
    flank: 2000
  - name: human genes
    sequence: $DATA/human-genes/unflanked.fa.gz
    annotation: $DATA/human-genes/unflanked.gff3.gz
    share: 0.4
    flank: 0

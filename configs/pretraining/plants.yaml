# marlow pretrain plants --data DIR --start-from plants -o plants.marlow
description: Land plants
steps: 6000
learning_rate: 0.0018
weight_genes: 1500
mutation: 0.25
drift: 0.8
genomes:
  - name: Brazil nut
    sequence: $DATA/brazil-nut/genome.fa.gz
    annotation: $DATA/brazil-nut/genes.gff3.gz
    share: 5.5
    validation: Scaffold_47:1-14,000,000
  - name: Arabidopsis
    sequence: $DATA/arabidopsis/train.fa.gz
    annotation: $DATA/arabidopsis/train.gff3.gz
    share: 2.2
    validation: Chr1:1-2,500,000
  - name: Brassica
    sequence: $DATA/brassica/genome.fa.gz
    annotation: $DATA/brassica/genes.gff3.gz
    share: 0.7
  - name: rice
    sequence: $DATA/rice/train.fa.gz
    annotation: $DATA/rice/train.gff3.gz
    unannotated: $DATA/rice/missing_genes.bed
    share: 0.35
    validation: Chr2:1-500,000

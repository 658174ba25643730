# marlow pretrain eukaryote --data DIR --start-from eukaryote -o eukaryote.marlow
description: Any eukaryote
steps: 24000
learning_rate: 0.0016
weight_genes: 2200
genomes:
  - name: Aspergillus
    sequence: $DATA/aspergillus/genome.fa.gz
    annotation: $DATA/aspergillus/genes.gff3.gz
    share: 0.3
    flank: 300
  - name: Bathycoccus
    sequence: $DATA/bathycoccus/genome.fa.gz
    annotation: $DATA/bathycoccus/genes.gff3.gz
    share: 0.7
  - name: Candida
    sequence: $DATA/candida/genome.fa.gz
    annotation: $DATA/candida/genes.gff3.gz
    share: 0.35
    genetic_code: 12
  - name: C. elegans
    sequence: $DATA/celegans/train.fa.gz
    annotation: $DATA/celegans/train.gff3.gz
    share: 0.7
    validation: I:5,000,001-7,500,000
  - name: S. cerevisiae
    sequence: $DATA/cerevisiae/genome.fa.gz
    annotation: $DATA/cerevisiae/genes.gff3.gz
    share: 0.7
    doubted: Dubious
    validation: [chrXIII, chrXIV, chrXV, chrXVI]
  - name: Chlamydomonas
    sequence: $DATA/chlamydomonas/genome.fa.gz
    annotation: $DATA/chlamydomonas/genes.gff3.gz
    share: 0.9
    validation: chromosome_1:1-1,000,000
  - name: Cryptococcus
    sequence: $DATA/cryptococcus/train.fa.gz
    annotation: $DATA/cryptococcus/train.gff3.gz
    share: 0.9
    validation: CP003820.1:1-450,000
  - name: Daphnia
    sequence: $DATA/daphnia/genome.fa.gz
    annotation: $DATA/daphnia/genes.gff3.gz
    share: 0.5
    unannotated: $DATA/daphnia/missing_genes.bed
  - name: fly
    sequence: $DATA/fly/train.fa.gz
    annotation: $DATA/fly/train.gff3.gz
    share: 0.7
    validation: chr2R_5021858:8,000,001-10,500,000
  - name: fungal loci
    sequence: $DATA/fungal-loci/genome.fa.gz
    annotation: $DATA/fungal-loci/genes.gff3.gz
    share: 2.0
    flank: 300
  - name: Paramecium
    sequence: $DATA/paramecium/genome.fa.gz
    annotation: $DATA/paramecium/genes.gff3.gz
    share: 0.15
    genetic_code: 6
  - name: Plasmodium
    sequence: $DATA/plasmodium/train.fa.gz
    annotation: $DATA/plasmodium/train.gff3.gz
    share: 1.0
    validation: Pf3D7_09_v3
  - name: S. pombe
    sequence: $DATA/pombe/train.fa.gz
    annotation: $DATA/pombe/train.gff3.gz
    share: 0.7
  - name: Trypanosoma
    sequence: $DATA/trypanosoma/genome.fa.gz
    annotation: $DATA/trypanosoma/genes.gff3.gz
    share: 0.15
  - name: Verticillium
    sequence: $DATA/verticillium/genome.fa.gz
    annotation: $DATA/verticillium/genes.gff3.gz
    share: 0.5
  - name: Zymoseptoria
    sequence: $DATA/zymoseptoria/train.fa.gz
    annotation: $DATA/zymoseptoria/train.gff3.gz
    share: 0.1
  - name: Arabidopsis
    sequence: $DATA/arabidopsis/train.fa.gz
    annotation: $DATA/arabidopsis/train.gff3.gz
    share: 0.5
  - name: Brazil nut
    sequence: $DATA/brazil-nut/genome.fa.gz
    annotation: $DATA/brazil-nut/genes.gff3.gz
    share: 0.35
  - name: human 19
    sequence: $DATA/human19/genome.fa.gz
    annotation: $DATA/human19/genes.gff3.gz
    share: 0.3
  - name: human 15
    sequence: $DATA/human15/genome.fa.gz
    annotation: $DATA/human15/genes.gff3.gz
    share: 0.25

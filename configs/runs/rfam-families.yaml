# marlow run rfam-families --data DIR -o OUT
title: ncRNA tools on multiple alignments from Rfam
description: >-
  Up to four rows of each Rfam 14.2 seed alignment (CC0) of up to 120 columns, against
  multi shuffles. Only the families that the shipped tools were not trained on are used.

rna_benchmarks:
  - alignment: $DATA/ncrna/families.sto.gz
    held_out: true
    rows: 4
    controls: 4
    # The lowest max_columns holds for all the tools.
    tools:
      - alifoldz: {max_columns: 120}
      - learned
      - rnaz
      - qrna
      - ddbrna
      - msari
      - evofold
      - zrnafold-dual
      - zrnafold
      - zmfold

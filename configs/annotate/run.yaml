# The steps of `marlow annotate`, and of any run file that has a genome and lists none.
steps:
  - load-model
  - align-transcripts
  - align-proteins
  - align-relatives
  - read-evidence
  - find-code
  - self-train
  - predict
  - write-genes
  - summary
  - draw
  - evaluate
  - rna-screen
  - merge

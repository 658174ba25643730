# The steps of `marlow annotate`, and of any run file that has a genome and lists none.
steps:
  - load-model
  - find-code
  - align-transcripts
  - align-proteins
  - align-relatives
  - read-evidence
  - self-train
  - predict
  - write-genes
  - summary
  - verdicts
  - draw
  - evaluate
  - rna-screen
  - merge

description: The pretrained network with lengths, as in the shipped model. It is slower than default.
features:
  - pretrained
  - length-scores
  - repeats
  - reading-frames
  - conservation
  - transcripts
  - proteins
  - other-genes
  - tracks
optional_evidence: true
trainer: {margin: {ridge: 3}}
pruning: {posterior: 0.0001}

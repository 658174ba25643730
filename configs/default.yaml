description: The most accurate model, for any species and from 150 training genes up.
features:
  - pretrained: {from_intron: 2000}
  - content
  - signals
  - length-scores
  - repeats
  - site-networks
  - context
  - reading-frames
  - conservation
  - transcripts
  - proteins
  - other-genes
  - tracks
optional_evidence: true
trainer: {margin: {ridge: 3}}
pruning: {posterior: 0.001}

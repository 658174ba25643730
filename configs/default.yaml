description: The most accurate model, for any species and from 150 training genes up.
features:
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
  - tracks
optional_evidence: true
trainer: {margin: {ridge: 3}}
pruning: {posterior: 0.001}

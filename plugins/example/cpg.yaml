features: [reference, lengths, transitions, boundaries, cpg-island]
trainer: shrunk

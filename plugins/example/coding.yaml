features: [reference, lengths, transitions, boundaries]
trainer: {mea: {similarity: coding-accuracy}}

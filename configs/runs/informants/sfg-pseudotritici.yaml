description: ConradSFG-2, with Z. pseudotritici as the informant.
extends: conrad-sfg-2
features:
  - phylogeny: {species: [Zpseudotritici_53]}
  - footprints: {species: [Zpseudotritici_53]}
  - gaps: {species: [Zpseudotritici_53]}

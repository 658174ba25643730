description: ConradSFG-2, with Z. ardabiliae as the informant.
extends: conrad-sfg-2
features:
  - phylogeny: {species: [Zardabiliae_111]}
  - footprints: {species: [Zardabiliae_111]}
  - gaps: {species: [Zardabiliae_111]}

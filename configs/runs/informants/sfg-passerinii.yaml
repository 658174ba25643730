description: ConradSFG-2, with S. passerinii as the informant.
extends: conrad-sfg-2
features:
  - phylogeny: {species: [Spasserinii_P63]}
  - footprints: {species: [Spasserinii_P63]}
  - gaps: {species: [Spasserinii_P63]}

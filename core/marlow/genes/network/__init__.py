"""The pretrained network: what it computes, how it reads a sequence, and where it is kept."""

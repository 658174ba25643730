"""The protein-coding genes of mitochondria and plastids, found by homology."""

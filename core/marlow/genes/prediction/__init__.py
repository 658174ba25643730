"""Finding genes with a trained model."""

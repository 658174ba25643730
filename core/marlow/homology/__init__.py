"""Finding what a protein is by its likeness to known ones."""

"""Learning a model, from known genes or from none."""

"""The conditional random field: its graph, what scores it, and how its weights are found."""

"""The default model's features of evidence."""

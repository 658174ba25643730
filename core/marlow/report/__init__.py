"""The benchmark report of a run, as HTML and JSON."""

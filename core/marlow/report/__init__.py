"""The reports of the commands, as HTML and JSON."""

"""The commands of many steps: `run`, with its run files, and `annotate`."""

"""What a benchmark of ncRNA tools knows of each alignment: its class and its scores."""

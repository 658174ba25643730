"""Studies that end in a report: cross-validation, ncRNA benchmarks and scans."""

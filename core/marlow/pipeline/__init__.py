"""The engine: it orders steps, skips those that are up to date, and guards their folder."""

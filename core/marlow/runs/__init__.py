"""Run files, and the commands that hand their steps to the engine."""

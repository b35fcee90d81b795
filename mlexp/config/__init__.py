"""YAML to a validated Experiment, and its grids to candidates."""

"""Named feature sets and pipelines, each declared once."""

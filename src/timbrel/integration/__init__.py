"""Frame sequences to vectors or density models."""

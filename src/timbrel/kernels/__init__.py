"""Density models or sequences to Gram matrices."""

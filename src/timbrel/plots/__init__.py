"""Figures and reports. Only this package imports matplotlib."""

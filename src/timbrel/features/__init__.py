"""Samples to frame sequences and descriptors: pure functions on arrays, time first."""

"""The store, and everything that `timbrel.Library` does with it."""

"""Timbrel organises a music collection by how it sounds."""

"""Giving the space of deleted rows back to the disk, and working in the little that a full one has."""

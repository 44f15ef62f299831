"""Reclaiming the disk space of deleted rows, and working on a nearly full disk."""

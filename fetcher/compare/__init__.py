"""Compares pages by their text, to find duplicates, changes and repeated error notices."""

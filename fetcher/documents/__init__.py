"""Extracts text and links from each file format."""

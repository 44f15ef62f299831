"""Judges, downloads and parses URLs, in plain Python with no Django. `pipeline` runs a fetch."""

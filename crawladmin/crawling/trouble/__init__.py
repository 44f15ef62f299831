"""Hosts in trouble: noticing, probing, taking false answers back, and going on."""

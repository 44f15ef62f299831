"""Telling a site's bad day from its pages' own answers."""

"""Keeping a crawl fresh: layers, revisits, changes, held removals and feeds."""

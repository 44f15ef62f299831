"""Changing a crawl without crawling again: explain, preview, apply."""

"""Importing WARC files as a crawl, with no request made."""

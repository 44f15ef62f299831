"""Interprets HTTP responses: pages, robots.txt, redirects and headers."""

"""Tells an outage of a whole site from the answers of its individual pages."""

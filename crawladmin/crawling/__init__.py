"""Fetching: shifts download what the frontier holds, and recording stores what comes back."""

"""Stores a batch of fetches: each answer becomes one of the frontier's transitions."""

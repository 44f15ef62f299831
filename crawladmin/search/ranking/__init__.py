"""Picks the best matches, and re-ranks them by links, experts and clicks."""

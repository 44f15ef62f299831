"""Keeps django-q clusters running, and their queues topped up."""

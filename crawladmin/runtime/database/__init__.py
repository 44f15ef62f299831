"""Preparing a database, joining one that other machines use, and moving to another."""

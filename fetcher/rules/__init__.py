"""Decides what may be fetched, indexed and shown: scope, robots.txt, traps, words and privacy."""

"""Parses bodies in a resource-limited child process, so that a crash or a hang fails only one page."""

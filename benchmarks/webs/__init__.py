"""Generated webs on loopback addresses."""

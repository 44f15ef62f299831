"""`start --demo`: the web of an invented country, and a crawl of it that needs no internet."""

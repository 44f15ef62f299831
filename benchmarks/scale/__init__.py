"""A million small pages on SQLite: the crawl, the screens while it runs, and the long jobs after it."""

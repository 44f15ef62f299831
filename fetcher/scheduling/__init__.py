"""When to fetch: the pauses that keep a crawl polite, and the intervals between revisits."""

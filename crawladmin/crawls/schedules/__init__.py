"""When a crawl starts, is refreshed and may fetch."""

"""Reading a crawl for screens and the API. Nothing here changes a URL."""

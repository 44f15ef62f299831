"""From the text of a query to the tantivy queries that match it in one crawl."""

"""The crawlers that Crawladmin is timed beside."""

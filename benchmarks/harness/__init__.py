"""What the crawl benchmarks share: servers, measured commands, the product and tables."""

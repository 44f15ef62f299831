"""The operator's changes to search: corrections of results, and which crawl is public."""

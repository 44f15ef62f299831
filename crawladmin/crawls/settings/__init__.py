"""What the operator asks for: the options, their validation, crawl files and stored rows."""

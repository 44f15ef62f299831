"""Reading a crawl for screens and the API: its status, what it waits for, and lists by key."""

"""Reports on a whole crawl: its yield, suggested rules, and how it differs from another."""

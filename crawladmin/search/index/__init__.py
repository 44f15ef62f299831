"""The page index on disk: its files, fields and tokenizer, and how pages are written to it."""

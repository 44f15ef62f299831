"""Database plumbing that knows no model: SQL helpers, the clock, locks and disk space."""

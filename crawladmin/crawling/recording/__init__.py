"""Entering what came back from the web into a ledger."""

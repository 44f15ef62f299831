"""The django-q task that fetches: it leases hosts, asks each in turn, and stores batches."""

"""The fetch workers. A shift leases hosts, requests their URLs politely, and stores the answers."""

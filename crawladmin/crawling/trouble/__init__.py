"""A circuit breaker for each origin, so that an outage is never stored as the result of its pages."""

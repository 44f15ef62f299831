"""Telling the operator, by webhook or e-mail, when a crawl finishes, stalls or pauses itself."""

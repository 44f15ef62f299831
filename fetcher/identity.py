"""How the crawler names itself to sites."""

ROBOTS_TOKEN = "CrawladminBot"


def user_agent(contact: str) -> str:
    comment = f"; +{contact}" if contact else ""
    return f"Mozilla/5.0 (compatible; {ROBOTS_TOKEN}/0.1{comment})"

"""Which data folder has the search index, and runs the jobs.

The indexer deletes the changes that it has read, so a database can feed only one index. That folder holds
a token that the database holds too. A SQLite database lies in its folder, and needs none.
"""

import secrets
import socket
from pathlib import Path

from django.conf import settings
from django.utils.crypto import salted_hmac

from crawladmin.crawls.models import IndexOwner
from crawladmin.db.concurrency import is_shared


class NotIndexOwner(Exception):
    """This process may not do that here. The message says what to do."""


def token_file() -> Path:
    return settings.DATA_DIR / "index_token"


def elsewhere() -> IndexOwner | None:
    """Returns the index's owner, if that is another data folder."""
    owner = IndexOwner.objects.first() if is_shared() else None
    return None if owner is None or is_here(owner) else owner


def is_here(owner: IndexOwner) -> bool:
    return token_file().exists() and token_file().read_text() == owner.token


def require() -> None:
    if owner := elsewhere():
        raise NotIndexOwner(
            f"The search index of this database is kept in {owner}. Run this command there. "
            "If that folder is lost, `crawladmin start` builds the index anew here."
        )


def claim() -> None:
    """Makes this folder the owner. Call in a transaction, and only if it has no other database's index."""
    token = secrets.token_hex(16)
    token_file().write_text(token)
    IndexOwner.objects.update_or_create(pk=1, defaults={"token": token, **location()})


def location() -> dict[str, str]:
    return {
        "machine": socket.gethostname(),
        "folder": str(settings.DATA_DIR),
        "secret_digest": secret_digest(),
    }


def secret_digest() -> str:
    # The salt is part of stored digests, so it must never change.
    return salted_hmac("crawladmin.crawls.machines.home", "secret", algorithm="sha256").hexdigest()

"""Tokens for the API."""

import hashlib
import secrets
from contextlib import suppress
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import OperationalError, models
from django.utils import timezone

_PREFIX = "crawladmin_"  # so that people and secret scanners can tell what a leaked one is
_USE_NOTED_EVERY = timedelta(minutes=10)


class Token(models.Model):
    """An API token, which acts with its user's current role. Only a hash of the secret is stored."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.TextField()
    digest = models.TextField(unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField(null=True)

    @classmethod
    def issue(cls, user: User, name: str) -> str:
        """Creates a token and returns its secret."""
        secret = _PREFIX + secrets.token_urlsafe(32)
        cls.objects.create(user=user, name=name, digest=_digest(secret))
        return secret

    @classmethod
    def user_of(cls, secret: str) -> User | None:
        """Authenticates a secret. `used_at` is updated rarely, since a write waits behind the crawl's."""
        token = (
            cls.objects.select_related("user").filter(digest=_digest(secret), user__is_active=True).first()
        )
        if token is None:
            return None
        now = timezone.now()
        if token.used_at is None or now - token.used_at > _USE_NOTED_EVERY:
            # A full disk must not stop the calls that read, or that make room.
            with suppress(OperationalError):
                cls.objects.filter(pk=token.pk).update(used_at=now)
        return token.user


def _digest(secret: str) -> str:
    """256 random bits need no slow hash."""
    return hashlib.sha256(secret.encode()).hexdigest()

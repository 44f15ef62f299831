from argparse import ArgumentParser
from typing import Any

from axes.utils import reset
from django.conf import settings
from django.contrib.auth.management.commands import changepassword
from django.contrib.auth.models import User
from django.core.management import CommandError

from crawladmin.management.base import ProductCommand
from crawladmin.terminal import for_terminal

_ACCOUNTS_NAMED = 20


class Command(ProductCommand, changepassword.Command):
    help = "Asks for an account's new password, and ends its lockout after wrong ones."
    requires_migrations_checks = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?", metavar="NAME", help="left out, the accounts are listed")
        parser.add_argument("--revoke-tokens", action="store_true", help="also revokes its API tokens")

    def handle(self, *args: Any, **options: Any) -> str:
        user = _account(options["username"])
        try:
            super().handle(username=user.username, database="default")
        except EOFError:
            raise CommandError("No password was typed, and nothing is changed.") from None
        reset(username=user.username)
        if options["revoke_tokens"]:
            user.tokens.all().delete()
        elif user.tokens.exists():
            self.say("Its API tokens still work. If someone else may have one, use --revoke-tokens.")
        if not user.is_active:
            self.say("The account is switched off. An administrator can switch it on under Users.")
        return f"The password of {user.username} is changed."


def _account(name: str | None) -> User:
    if user := User.objects.filter(username=name).first():
        return user
    names = User.objects.order_by("-is_superuser", "username").values_list("username", flat=True)
    if not names.exists():
        raise CommandError(
            f"The installation in {settings.DATA_DIR} has no accounts. `crawladmin start` prints a link that "
            "creates the first. If you meant another installation, name its folder in CRAWLADMIN_DATA_DIR."
        )
    cause = f"No account is named “{name}”." if name else "Name an account."
    raise CommandError(for_terminal(f"{cause} The accounts include {', '.join(names[:_ACCOUNTS_NAMED])}."))

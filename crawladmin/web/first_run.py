"""The one-time link that creates the first administrator."""

from django.contrib.auth.forms import BaseUserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from django.utils.crypto import salted_hmac

from crawladmin.crawls.models import Installation
from crawladmin.crawls.rules import blocklist_text
from crawladmin.crawls.settings.fields import ContactField
from crawladmin.tuning.revisions import save_installation
from crawladmin.web.roles import Role, set_role

CONTACT_HELP = "A web page or e-mail address where site owners can reach you. It goes into the User-Agent."


def setup_path() -> str | None:
    """None once any user exists."""
    if User.objects.exists():
        return None
    return reverse("setup", args=[salted_hmac(__name__, "setup", algorithm="sha256").hexdigest()[:32]])


class SetupForm(BaseUserCreationForm):
    contact = ContactField(label="Contact address", help_text=CONTACT_HELP)

    def create_administrator(self) -> User | None:
        """None if someone else was first."""
        user = self.save(commit=False)
        set_role(user, Role.ADMINISTRATOR)
        with transaction.atomic():
            # The row's lock makes two set-ups take turns.
            installation, _ = Installation.objects.select_for_update().get_or_create(pk=1)
            if User.objects.exists():
                return None
            user.save()
            save_installation(
                contact=self.cleaned_data["contact"],
                requests_per_address=installation.requests_per_address,
                blocklist=blocklist_text(),
            )
        return user

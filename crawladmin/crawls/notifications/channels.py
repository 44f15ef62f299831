"""Sending one message. No failure quotes the webhook's address or a password."""

import smtplib
from contextlib import closing
from urllib.parse import unquote, urlsplit

import requests
from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend

from crawladmin.crawls.models import Notification, Recipients
from crawladmin.crawls.notifications.events import Message, message_of
from crawladmin.crawls.settings.fields import parse_networks
from fetcher import urls
from fetcher.download import Access, Downloader, Failure, Request

TIMEOUT_SECONDS = 10
MAIL_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def send(channel: str, message: Message, recipients: Recipients) -> str:
    """Gives why it failed, or nothing."""
    if channel not in recipients.channels:
        return f"no {channel} address is set any more"
    return (_post if channel == Notification.Channel.WEBHOOK else _mail)(message, recipients)


def send_test(recipients: Recipients) -> dict[str, str]:
    """Why each channel failed, or nothing."""
    message = message_of("test", "A test", "Notifications from Crawladmin reach you here.", None, {})
    return {channel: send(channel, message, recipients) for channel in recipients.channels}


def _post(message: Message, recipients: Recipients) -> str:
    """Through the crawler's downloader, for its address guard and deadline. It follows no redirect."""
    prepared = requests.Request("POST", recipients.webhook, json=message).prepare()
    # Only the origin is respelled: a token in the query could pass for a session id.
    origin = urls.split(urls.normalize(recipients.webhook) or "").origin
    request = Request(
        origin + prepared.path_url,
        Access("Crawladmin", tuple(parse_networks(recipients.private_networks))),
        dict(prepared.headers),
        wants_body=lambda _: False,
        payload=prepared.body,  # type: ignore[arg-type]
    )
    with closing(Downloader(lambda: True, TIMEOUT_SECONDS, TIMEOUT_SECONDS, TIMEOUT_SECONDS)) as downloader:
        answer = downloader.download(request)
    if isinstance(answer, Failure):
        return answer.reason
    return "" if answer.status < 300 else f"it answered HTTP {answer.status}"


def _mail(message: Message, recipients: Recipients) -> str:
    server = urlsplit(recipients.mail_server)
    # People write smtp:// for any mail server, and a password must not cross the network in the clear.
    hides_password = (
        server.scheme == "smtp" and bool(server.password) and server.hostname not in _THIS_MACHINE
    )
    backend = EmailBackend(
        host=server.hostname,
        port=server.port or MAIL_PORTS[server.scheme],
        username=unquote(server.username or ""),
        password=unquote(server.password or ""),
        use_tls=server.scheme == "smtp+tls" or hides_password,
        use_ssl=server.scheme == "smtp+ssl",
        timeout=TIMEOUT_SECONDS,
    )
    to = recipients.email_to.split(", ")
    subject = f"Crawladmin: {message['title']}"
    try:
        EmailMessage(subject, message["text"], recipients.email_from or to[0], to, connection=backend).send()
    except smtplib.SMTPResponseException as error:
        return f"the mail server answered {error.smtp_code} {error.smtp_error!r:.200}"
    except smtplib.SMTPRecipientsRefused:
        return "the mail server refused the recipients"
    except OSError as error:
        return f"the mail server could not be used: {error.strerror or error}"
    except UnicodeError:
        return "the mail server’s name, user or password holds a character that cannot be sent"
    return ""

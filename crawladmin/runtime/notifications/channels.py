"""Sending one message. No failure quotes the webhook's address or a password."""

import email.policy
import smtplib
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

import requests
from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend
from django.utils.encoding import punycode

from crawladmin.crawls.events import Message, message_of
from crawladmin.crawls.models import Notification, Recipients
from crawladmin.crawls.settings.fields import parse_networks
from crawladmin.terminal import for_terminal
from fetcher import urls
from fetcher.download import Access, Failure, HttpDownloader, Request
from fetcher.download.connection import tolerate_missing_extensions

TIMEOUT_SECONDS = 10
MAIL_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True, slots=True)
class Delivery:
    failure: str = ""
    reached: tuple[str, ...] = ()  # the e-mail addresses that have the message by now


def send(channel: str, message: Message, recipients: Recipients, reached: Sequence[str] = ()) -> Delivery:
    """An e-mail address that an earlier attempt `reached` does not get the message again."""
    if channel not in recipients.channels:
        return Delivery(f"no {channel} address is set any more", tuple(reached))
    if channel == Notification.Channel.WEBHOOK:
        return Delivery(_post(message, recipients))
    return _mail(message, recipients, tuple(reached))


def send_test(recipients: Recipients) -> dict[str, str]:
    """Sends a test message, and returns each channel's failure, or "" where it had none."""
    message = message_of("test", "A test", "Notifications from Crawladmin reach you here.", None, {})
    return {channel: send(channel, message, recipients).failure for channel in recipients.channels}


def _post(message: Message, recipients: Recipients) -> str:
    """Posts through the crawler's downloader, for its address guard and deadline. It follows no redirect."""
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
    with closing(
        HttpDownloader(lambda: True, TIMEOUT_SECONDS, TIMEOUT_SECONDS, TIMEOUT_SECONDS)
    ) as downloader:
        answer = downloader.download(request)
    if isinstance(answer, Failure):
        return answer.reason
    return "" if answer.status < 300 else f"it answered HTTP {answer.status}"


def _mail(message: Message, recipients: Recipients, reached: tuple[str, ...]) -> Delivery:
    to = recipients.email_to.split(", ")
    if not (waiting := [address for address in dict.fromkeys(to) if address not in reached]):
        return Delivery(reached=reached)
    subject = f"Crawladmin: {message['title']}"
    try:
        sender = _on_wire(recipients.email_from or to[0])
        mail = EmailMessage(subject, message["text"], sender, list(map(_on_wire, to)))
        refusals = _submit(mail, waiting, _backend(recipients.mail_server))
        reached += tuple(address for address in waiting if _on_wire(address) not in refusals)
    except smtplib.SMTPRecipientsRefused as error:
        refusals = error.recipients
    except smtplib.SMTPResponseException as error:
        return Delivery(f"the mail server answered {_reply(error.smtp_code, error.smtp_error)}", reached)
    except OSError as error:
        return Delivery(f"the mail server could not be used: {error.strerror or error}", reached)
    except UnicodeError:
        failure = "the mail server’s name, user or password holds a character that cannot be sent"
        return Delivery(failure, reached)
    if not refusals:
        return Delivery(reached=reached)
    refused = ", ".join(f"{address} ({_reply(*reply)})" for address, reply in refusals.items())
    accepted = f", and accepted {', '.join(reached)}" if reached else ""
    return Delivery(f"the mail server refused {refused}{accepted}", reached)


def _submit(mail: EmailMessage, addresses: list[str], backend: EmailBackend) -> dict[str, tuple[int, bytes]]:
    """Returns the reply for each refused address. Django's own `send` drops those unless all are refused."""
    try:
        backend.open()
        assert backend.connection
        text = mail.message(policy=email.policy.SMTP).as_bytes()
        return backend.connection.sendmail(mail.from_email, list(map(_on_wire, addresses)), text)
    finally:
        with suppress(OSError):
            backend.close()


def _backend(mail_server: str) -> EmailBackend:
    server = urlsplit(mail_server)
    # People write smtp:// for any mail server, and a password must not cross the network in the clear.
    hides_password = (
        server.scheme == "smtp" and bool(server.password) and server.hostname not in _THIS_MACHINE
    )
    backend = EmailBackend(
        alias="notifications",
        host=server.hostname,
        port=server.port or MAIL_PORTS[server.scheme],
        username=unquote(server.username or ""),
        password=unquote(server.password or ""),
        use_tls=server.scheme == "smtp+tls" or hides_password,
        use_ssl=server.scheme == "smtp+ssl",
        timeout=TIMEOUT_SECONDS,
    )
    if backend.use_tls or backend.use_ssl:
        tolerate_missing_extensions(backend.ssl_context)
    return backend


def _on_wire(address: str) -> str:
    name, _, domain = address.rpartition("@")
    return f"{name}@{punycode(domain)}"


def _reply(code: int, text: bytes | str) -> str:
    decoded = text.decode(errors="replace") if isinstance(text, bytes) else text
    return for_terminal(" ".join(f"{code} {decoded[:200]}".split()))

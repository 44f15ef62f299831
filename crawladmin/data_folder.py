"""The folder that holds an installation's database, index and secret key."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_REMEDY = "Run this as the user who owns it, or make the data folder's files yours with chown and chmod."


def data_folder() -> Path:
    default = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "crawladmin"
    folder = Path(os.environ.get("CRAWLADMIN_DATA_DIR") or default).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK | os.X_OK):
            raise PermissionError(0, "Permission denied")
    except OSError as error:
        raise SystemExit(
            f"Cannot write to the data folder {folder}: {error.strerror}. "
            "Make it writable, or name another in CRAWLADMIN_DATA_DIR."
        ) from None
    for pattern in ("locks", "locks/*", "search", "search/*"):
        require_writable(folder, pattern)
    return folder


def require_writable(folder: Path, pattern: str) -> None:
    """Exits with advice if a file is not writable. One command under sudo can leave it owned by root."""
    for path in folder.glob(pattern):
        # SQLite's journal comes and goes as other commands run, so a refusal is checked again.
        if not os.access(path, os.W_OK) and path.exists() and not os.access(path, os.W_OK):
            raise SystemExit(f"Cannot write to {path}. {_REMEDY}")


@contextmanager
def private_files() -> Iterator[None]:
    """Only their owner can read the files made meanwhile, even in a folder that is open to all."""
    usual = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(usual)


def secret_key(folder: Path) -> str:
    path = folder / "secret_key"
    if not path.exists():
        # Linked into place whole, so that two first commands at once agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    try:
        return path.read_text().strip()
    except OSError as error:
        raise SystemExit(f"Cannot read {path}: {error.strerror}. {_REMEDY}") from None

"""Opens the zip file that an Office document or an EPUB is."""

import io
import zipfile

from fetcher.documents.document import UnreadableDocument
from fetcher.reasons import Code

MAX_UNPACKED = 250 * 1024 * 1024


def checked_archive(body: bytes) -> io.BytesIO:
    """Returns the body as a file, unless it is a zip bomb. zipfile never reads past a declared size."""
    file = io.BytesIO(body)
    try:
        with zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile as error:
        raise UnreadableDocument(Code.DAMAGED_ZIP()) from error
    if size > MAX_UNPACKED:
        raise UnreadableDocument(Code.LARGE_ZIP(MAX_UNPACKED >> 20))
    return file

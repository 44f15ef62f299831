"""The product's settings, in a throwaway data folder."""

import atexit
import os
import shutil
import tempfile

os.environ["CRAWLADMIN_DATA_DIR"] = _folder = tempfile.mkdtemp(prefix="crawladmin-test-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)

from crawladmin.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

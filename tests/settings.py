"""The product's settings, in a throwaway data folder."""

import atexit
import gc
import os
import shutil
import tempfile

os.environ["CRAWLADMIN_DATA_DIR"] = _folder = tempfile.mkdtemp(prefix="crawladmin-test-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
# Tests never touch the database that the developer's own environment names.
os.environ.pop("DATABASE_URL", None)
if _server := os.environ.get("CRAWLADMIN_TEST_POSTGRESQL"):
    os.environ["DATABASE_URL"] = f"{_server}/crawladmin"

from crawladmin.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
gc.set_threshold(50_000)  # as in the product's own processes

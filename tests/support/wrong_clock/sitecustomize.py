"""With this folder on PYTHONPATH, every Python process believes that it is CLOCK_ERROR_HOURS later."""

import os
import time
from datetime import UTC, datetime

from django.utils import timezone

_true_time = time.time
_error = 3600 * float(os.environ["CLOCK_ERROR_HOURS"])
time.time = lambda: _true_time() + _error
timezone.now = lambda: datetime.fromtimestamp(time.time(), UTC)

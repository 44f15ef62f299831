"""With this folder on PYTHONPATH, every Python process believes that it is CLOCK_ERROR_HOURS later.

That may also name a link whose target is the number, so that the clock can jump while processes run.
"""

import os
import time
from datetime import UTC, datetime

from django.utils import timezone

_true_time = time.time
_hours = os.environ["CLOCK_ERROR_HOURS"]
time.time = lambda: _true_time() + 3600 * float(os.readlink(_hours) if "/" in _hours else _hours)  # noqa: PTH115
timezone.now = lambda: datetime.fromtimestamp(time.time(), UTC)

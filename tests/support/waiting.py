import time


def wait_until(condition, seconds=40, what=""):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s: {what or condition}"
        time.sleep(0.02)
    return value

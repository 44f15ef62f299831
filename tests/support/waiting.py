import time

# For every wait that only guards against a hang. On a slow and busy machine, a command takes 12 s to start.
PATIENCE = 150


def wait_until(condition, what=""):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {PATIENCE} s: {what or condition}"
        time.sleep(0.02)
    return value

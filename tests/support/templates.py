"""Django renders a missing attribute as nothing, so a rename in Python would silently empty a screen."""

import logging
from collections.abc import Mapping
from contextlib import contextmanager

from django.template import Context, VariableDoesNotExist

# Templates may leave a variable or a key out, and may look into an optional value that is not there.
_MAY_LACK_A_NAME = Context | Mapping | None


@contextmanager
def missing_attributes():
    """Collects them from Django's log, which unlike `string_if_invalid` also covers `if` and `for`."""
    found = set()

    def note(record):
        error, (name, template) = record.exc_info[1], record.args
        if template.startswith("admin/"):  # Django's own, which probe for optional attributes
            return False
        if isinstance(error, VariableDoesNotExist):
            owner = error.params[1]
            if not (isinstance(owner, _MAY_LACK_A_NAME) or name.isdigit()):
                found.add(f"{template}: {type(owner).__name__} has no {name}")
        elif isinstance(error, AttributeError):  # inside a property, which `if` may swallow
            found.add(f"{template}: {error}")
        return False

    logger = logging.getLogger("django.template")
    logger.setLevel(logging.DEBUG)
    logger.addFilter(note)
    try:
        yield found
    finally:
        logger.removeFilter(note)
        logger.setLevel(logging.NOTSET)

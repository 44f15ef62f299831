from django.db import models


class Submission(models.Model):
    """A site that a visitor asks to have crawled. It is deleted once an operator accepts or dismisses it."""

    url = models.TextField(unique=True)
    note = models.TextField(default="")
    times = models.IntegerField(default=1)
    created_at = models.DateTimeField(auto_now_add=True)

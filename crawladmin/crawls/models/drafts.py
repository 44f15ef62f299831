"""Changes of settings that are being previewed."""

from django.db import models

from crawladmin.crawls.models.crawl import Crawl


class Draft(models.Model):
    """It stays on the server, so that neither its secrets nor its long lists pass through a page."""

    crawl = models.ForeignKey(Crawl, models.CASCADE, related_name="drafts")
    author = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    based_on = models.IntegerField()  # the revision's number
    came_from = models.TextField(default="")  # the path of the screen that proposed it
    job_id = models.BigIntegerField(null=True)  # of its exact preview, which a later one deletes
    summary = models.JSONField(default=dict)  # the estimate, and then the exact answer
    difference = models.JSONField(default=list)
    changes = models.JSONField()  # the options that differ from that revision's; may hold secrets

"""Times in these models are floats from `clock.now()`, unless the field is a DateTimeField."""

from crawladmin.crawls.models.counters import Sample, Tally
from crawladmin.crawls.models.crawl import (
    AllowedSite,
    Comment,
    Crawl,
    DisallowedSite,
    Quota,
    Revision,
    Seed,
    SettingLine,
    WordRule,
)
from crawladmin.crawls.models.drafts import Draft
from crawladmin.crawls.models.findings import Likeness, Mirror, Trap
from crawladmin.crawls.models.freshness import Change, Freshness, HeldRemoval, Hold, Watch
from crawladmin.crawls.models.frontier import Host, Origin, OriginEvidence, Queue, QuotaUse, Shift, Wait
from crawladmin.crawls.models.installation import BlockedSite, Installation, Job
from crawladmin.crawls.models.machines import Home, LatestTime, Supervisor, WorkerWarning
from crawladmin.crawls.models.pages import Frame, IndexChange, Page, Visit
from crawladmin.crawls.models.reports import Report, ReportChunk
from crawladmin.crawls.models.schedules import Appointment, Notification, Recipients
from crawladmin.crawls.models.suggestions import Suggestion
from crawladmin.crawls.models.url import LISTING, PAGE, Url, Via

__all__ = [
    "LISTING",
    "PAGE",
    "AllowedSite",
    "Appointment",
    "BlockedSite",
    "Change",
    "Comment",
    "Crawl",
    "DisallowedSite",
    "Draft",
    "Frame",
    "Freshness",
    "HeldRemoval",
    "Hold",
    "Home",
    "Host",
    "IndexChange",
    "Installation",
    "Job",
    "LatestTime",
    "Likeness",
    "Mirror",
    "Notification",
    "Origin",
    "OriginEvidence",
    "Page",
    "Queue",
    "Quota",
    "QuotaUse",
    "Recipients",
    "Report",
    "ReportChunk",
    "Revision",
    "Sample",
    "Seed",
    "SettingLine",
    "Shift",
    "Suggestion",
    "Supervisor",
    "Tally",
    "Trap",
    "Url",
    "Via",
    "Visit",
    "Wait",
    "Watch",
    "WordRule",
    "WorkerWarning",
]

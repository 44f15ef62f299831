"""Times in these models are floats from `clock.now()`, unless the field is a DateTimeField."""

from crawladmin.crawls.models.counters import Report, ReportChunk, Sample, Tally
from crawladmin.crawls.models.crawl import (
    AllowedSite,
    Comment,
    Crawl,
    DisallowedSite,
    Draft,
    Quota,
    Revision,
    Seed,
    SettingLine,
    WordRule,
)
from crawladmin.crawls.models.findings import FingerprintKey, Mirror, Trap
from crawladmin.crawls.models.freshness import Change, Freshness, HeldRemoval, RemovalHold, RevisitSchedule
from crawladmin.crawls.models.frontier import Host, Origin, OriginEvidence, Queue, QuotaUse, Shift, Wait
from crawladmin.crawls.models.installation import BlockedSite, Installation, Job, Submission
from crawladmin.crawls.models.machines import IndexOwner, LatestTime, Supervisor, WorkerWarning
from crawladmin.crawls.models.pages import ChangeLogCursor, ChangeLogEntry, Frame, Page, Visit
from crawladmin.crawls.models.schedules import Notification, Recipients, ScheduledAction
from crawladmin.crawls.models.url import LISTING, PAGE, Url, Via

"""django-q's database broker, made to outlast a restart of the database and to ignore the machine's clock."""

import time
from contextlib import suppress

from django.db import connection
from django.utils import timezone
from django_q.brokers.orm import ORM
from django_q.conf import Conf
from django_q.models import OrmQ

from crawladmin.db import sql
from crawladmin.db.concurrency import OUTAGES


class ReconnectingBroker(ORM):
    """A task is handed out once, whatever the time. Its supervisor sends another if it is lost."""

    def enqueue(self, task: str) -> int:
        return OrmQ.objects.create(key=self.list_key, payload=task, lock=None).pk

    def dequeue(self) -> list[tuple[int, str]]:
        # SQL, since the ORM would add half to the CPU that an idle installation uses.
        waiting = (
            'SELECT id, payload FROM django_q_ormq WHERE "key" = %s AND "lock" IS NULL ORDER BY id LIMIT 1'
        )
        try:
            for task_id, payload in sql.rows(waiting, self.list_key):
                if OrmQ.objects.filter(pk=task_id, lock=None).update(lock=timezone.now()):
                    return [(task_id, payload)]
        except OUTAGES:  # the supervisor reports it
            connection.close()
        time.sleep(Conf.POLL)
        return []

    def delete(self, task_id: int) -> None:
        while True:
            with suppress(*OUTAGES):
                OrmQ.objects.filter(pk=task_id).delete()
                return
            connection.close()
            time.sleep(Conf.POLL)

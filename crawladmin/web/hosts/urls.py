from crawladmin.web.hosts import views
from crawladmin.web.shared.shortcuts import crawl_path

urlpatterns = [
    crawl_path("hosts/", views.index, name="hosts"),
    crawl_path("host/", views.show, name="host"),
    crawl_path("queues/", views.queues, name="queues"),
    crawl_path("queues/<int:queue_id>/", views.queue, name="queue"),
    crawl_path("findings/", views.findings, name="findings"),
]

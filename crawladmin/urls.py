from django.urls import URLPattern, URLResolver, include, path

from crawladmin.web import users
from crawladmin.web.views import accounts, crawls, hosts, importing, installation, options, pages, sifting, workers

_of_a_crawl: list[URLPattern | URLResolver] = [
    path("", crawls.dashboard, name="dashboard"),
    path("act/", crawls.act, name="act"),
    path("clone/", crawls.clone, name="clone"),
    path("delete/", crawls.delete, name="delete"),
    path("options/", options.edit, name="options"),
    path("import/", importing.choose, name="import"),
    path("import/<slug:token>/", sifting.sift, name="sift"),
    path("fix/", options.fix, name="fix"),
    path("urls/", pages.index, name="urls"),
    path("urls/<int:url_id>/", pages.show, name="url"),
    path("export/", pages.download, name="export"),
    path("hosts/", hosts.index, name="hosts"),
    path("host/", hosts.show, name="host"),
    path("queues/", hosts.queues, name="queues"),
    path("queues/<int:queue_id>/", hosts.queue, name="queue"),
    path("findings/", hosts.findings, name="findings"),
    path("", include("crawladmin.web.reports.urls")),
]

urlpatterns = [
    path("", crawls.index, name="crawls"),
    path("crawls/new/", options.new, name="new-crawl"),
    path("crawls/import/", importing.choose, name="import"),
    path("crawls/import/<slug:token>/", sifting.sift, name="sift"),
    path("crawls/<int:crawl_id>/", include(_of_a_crawl)),
    path("settings/", installation.edit, name="installation"),
    path("setup/<slug:token>/", accounts.setup, name="setup"),
    path("login/", accounts.login, name="login"),
    path("logout/", accounts.logout, name="logout"),
    path("password/", accounts.change_password, name="password"),
    path("workers/", workers.index, name="workers"),
    path("healthz", workers.health, name="health"),
    path("metrics", workers.prometheus, name="metrics"),
    path("users/", users.site.urls),
    path("", include("crawladmin.web.search.urls")),
]

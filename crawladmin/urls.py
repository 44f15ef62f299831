from django.urls import include, path

urlpatterns = [
    path("", include("crawladmin.web.accounts.urls")),
    path("", include("crawladmin.web.crawls.urls")),
    path("", include("crawladmin.web.freshness.urls")),
    path("", include("crawladmin.web.hosts.urls")),
    path("", include("crawladmin.web.importing.urls")),
    path("", include("crawladmin.web.installation.urls")),
    path("", include("crawladmin.web.options.urls")),
    path("", include("crawladmin.web.pages.urls")),
    path("", include("crawladmin.web.reports.urls")),
    path("", include("crawladmin.web.search.urls")),
    path("", include("crawladmin.web.tuning.urls")),
    path("api/", include("crawladmin.web.api.urls")),
]

from django.urls import path

from crawladmin.web.importing import views
from crawladmin.web.shared.shortcuts import crawl_path

urlpatterns = [
    path("crawls/import/", views.choose_file, name="import"),
    crawl_path("import/", views.choose_file, name="import"),
    path("crawls/import/<slug:token>/", views.review_seeds, name="sift"),
    crawl_path("import/<slug:token>/", views.review_seeds, name="sift"),
    path("crawls/archive/", views.choose_archive, name="import-archive"),
    crawl_path("archive/", views.archive_progress, name="archive-import"),
    path("add-a-site/", views.submit_site, name="add-a-site"),
    crawl_path("suggested-sites/", views.review_submissions, name="suggested-sites"),
    crawl_path("suggested-sites/decide/", views.decide_submissions, name="decide-suggested-sites"),
]

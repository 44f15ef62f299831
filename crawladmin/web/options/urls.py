from django.urls import path

from crawladmin.web.options import views
from crawladmin.web.shared.shortcuts import crawl_path

urlpatterns = [
    path("crawls/new/", views.new, name="new-crawl"),
    crawl_path("options/", views.edit, name="options"),
    crawl_path("fix/", views.fix, name="fix"),
]

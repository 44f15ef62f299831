from django.urls import path

from crawladmin.web.crawls import views
from crawladmin.web.shared.shortcuts import crawl_path

urlpatterns = [
    path("", views.index, name="crawls"),
    crawl_path("", views.dashboard, name="dashboard"),
    crawl_path("act/", views.act, name="act"),
    crawl_path("clone/", views.clone, name="clone"),
    crawl_path("delete/", views.delete, name="delete"),
]

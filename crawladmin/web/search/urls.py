from django.urls import path

from crawladmin.web.search import views
from crawladmin.web.shared.shortcuts import crawl_path

urlpatterns = [
    path("search/", views.search_default, name="search"),
    path("search/go/", views.follow_result, name="follow-result"),
    crawl_path("search/", views.search_crawl, name="crawl-search"),
    crawl_path("corrections/", views.corrections, name="corrections"),
    crawl_path("urls/<int:url_id>/cached/", views.cached, name="cached"),
    crawl_path("urls/<int:url_id>/correct/", views.correct, name="correct"),
    path("settings/public-search/", views.configure_public, name="public-search-settings"),
    path("public/", views.public_search, name="public-search"),
    path("public/search.json", views.public_json, name="public-json"),
    path("public/opensearch.xml", views.opensearch, name="opensearch"),
    path("public/go/", views.public_follow_result, name="public-follow-result"),
    path("public/cached/<int:url_id>/", views.public_cached, name="public-cached"),
]

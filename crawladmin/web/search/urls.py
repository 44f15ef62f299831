from django.urls import path

from crawladmin.web.search import public, views

urlpatterns = [
    path("search/", views.search_default, name="search"),
    path("search/go/", views.follow_result, name="follow-result"),
    path("crawls/<int:crawl_id>/search/", views.search_crawl, name="crawl-search"),
    path("crawls/<int:crawl_id>/corrections/", views.corrections, name="corrections"),
    path("crawls/<int:crawl_id>/urls/<int:url_id>/cached/", views.cached, name="cached"),
    path("crawls/<int:crawl_id>/urls/<int:url_id>/correct/", views.correct, name="correct"),
    path("settings/public-search/", views.configure_public, name="public-search-settings"),
    path("public/", public.search_page, name="public-search"),
    path("public/search.json", public.search_json, name="public-json"),
    path("public/opensearch.xml", public.opensearch, name="opensearch"),
    path("public/go/", public.follow_result, name="public-follow-result"),
    path("public/cached/<int:url_id>/", public.cached, name="public-cached"),
]

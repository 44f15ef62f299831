from crawladmin.web.reports import views
from crawladmin.web.shared.shortcuts import crawl_path

urlpatterns = [
    crawl_path("yield/", views.yield_report, name="yield"),
    crawl_path("suggestions/", views.suggestions, name="suggestions"),
    crawl_path("compare/", views.compare, name="compare"),
]

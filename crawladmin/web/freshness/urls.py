from crawladmin.web.freshness import views
from crawladmin.web.shared.shortcuts import crawl_path

urlpatterns = [
    crawl_path("freshness/", views.layers, name="freshness"),
    crawl_path("freshness/<slug:layer>/", views.layer_urls, name="layer"),
    crawl_path("changes/", views.changes, name="changes"),
    crawl_path("changes/<int:url_id>/", views.difference, name="difference"),
    crawl_path("holds/<int:hold_id>/", views.held_removals, name="hold"),
]

from django.urls import path

from crawladmin.web.freshness import views

urlpatterns = [
    path("freshness/", views.layers, name="freshness"),
    path("freshness/<slug:layer>/", views.layer_urls, name="layer"),
    path("changes/", views.changes, name="changes"),
    path("changes/<int:url_id>/", views.difference, name="difference"),
    path("holds/<int:hold_id>/", views.held_removals, name="hold"),
]

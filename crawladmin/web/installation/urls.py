from django.urls import path

from crawladmin.web.installation import views

urlpatterns = [
    path("settings/", views.edit_settings, name="installation"),
    path("settings/notifications/", views.edit_notifications, name="notifications"),
    path("workers/", views.workers, name="workers"),
    path("healthz", views.health, name="health"),
    path("metrics", views.prometheus, name="metrics"),
]

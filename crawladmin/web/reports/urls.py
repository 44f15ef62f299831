from django.urls import path

from crawladmin.web.reports import views

urlpatterns = [
    path("yield/", views.yield_report, name="yield"),
    path("suggestions/", views.suggestions, name="suggestions"),
    path("compare/", views.compare, name="compare"),
]

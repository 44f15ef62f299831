from crawladmin.web.pages import views
from crawladmin.web.shared.shortcuts import crawl_path

urlpatterns = [
    crawl_path("urls/", views.index, name="urls"),
    crawl_path("export/", views.download, name="export"),
]

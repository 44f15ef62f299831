from django.urls import include, path

from crawladmin.web import users
from crawladmin.web.views import accounts

urlpatterns = [
    path("setup/<slug:token>/", accounts.setup, name="setup"),
    path("login/", accounts.login, name="login"),
    path("logout/", accounts.logout, name="logout"),
    path("password/", accounts.change_password, name="password"),
    path("users/", users.site.urls),
    path("", include("crawladmin.web.search.urls")),
]

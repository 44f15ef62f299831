from django.urls import path

from crawladmin.web.accounts import users, views

urlpatterns = [
    path("setup/<slug:token>/", views.setup, name="setup"),
    path("login/", views.login, name="login"),
    path("logout/", views.logout, name="logout"),
    path("password/", views.change_password, name="password"),
    path("tokens/", views.tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke-token"),
    path("users/", users.site.urls),
]

"""Django settings. An installation differs from another only by its environment variables."""

from datetime import timedelta
from pathlib import Path

import environ

from crawladmin.data_folder import data_folder, secret_key

env = environ.Env()
PACKAGE_DIR = Path(__file__).resolve().parent

DATA_DIR = data_folder()
SECRET_KEY = env.str("CRAWLADMIN_SECRET_KEY", "") or secret_key(DATA_DIR)
DEBUG = False
NAMED_HOSTS = env.list("CRAWLADMIN_ALLOWED_HOSTS", default=[])
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *NAMED_HOSTS]

INSTALLED_APPS = [
    "crawladmin",
    "crawladmin.crawls",
    "crawladmin.search",
    "crawladmin.web",
    "axes",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "django_q",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "crawladmin.web.middleware.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "crawladmin.web.middleware.reload_when_logged_out",
    "crawladmin.web.roles.RoleMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "crawladmin.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the templates inside the package; a checkout has them beside it.
        "DIRS": [PACKAGE_DIR / "templates", PACKAGE_DIR.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "crawladmin.web.roles.abilities",
            ],
            "builtins": ["crawladmin.web.templatetags.screens", "django.contrib.humanize.templatetags.humanize"],
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
# Room for several lists of a million lines each, which is what the options allow.
DATA_UPLOAD_MAX_MEMORY_SIZE = 200 * 1024**2

LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "crawls"
# Browsers share cookies between ports, and other Django sites on localhost use the default names.
SESSION_COOKIE_NAME = "crawladmin_session"
CSRF_COOKIE_NAME = "crawladmin_csrf"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=10)
# Through an SSH tunnel or a reverse proxy everyone has one address, so it alone must not lock anyone out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"

if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db_url("DATABASE_URL")}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "crawladmin.sqlite3"}}
DATABASES["default"] |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        # A transaction that reads and then writes fails at once on a busy database unless it is IMMEDIATE.
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA page_size=8192; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
        "PRAGMA cache_size=-65536; PRAGMA journal_size_limit=67108864",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

USE_TZ = True
TIME_ZONE = env.str("CRAWLADMIN_TIME_ZONE", "UTC")
USE_I18N = False

# How long a silent shift keeps its hosts.
LEASE_SECONDS = env.float("CRAWLADMIN_LEASE_SECONDS", 10.0)

# The supervisor names each cluster's queue and size. Our own leases make a lost or doubled task harmless,
# so nothing is retried and no result is kept.
Q_CLUSTER = {
    "name": "crawladmin",
    "cluster_name": env.str("CRAWLADMIN_CLUSTER_QUEUE", "crawladmin"),
    "orm": "default",
    "workers": env.int("CRAWLADMIN_CLUSTER_WORKERS", 1),
    "queue_limit": 1,
    "poll": 0.25,
    "timeout": 86_400,
    "retry": 86_460,
    "ack_failures": True,
    "max_attempts": 1,
    "save_limit": -1,
    "scheduler": False,
    "log_level": "WARNING",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "urllib3": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}

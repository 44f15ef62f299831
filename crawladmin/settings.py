"""Django settings. An installation differs from another only by its environment variables."""

from datetime import timedelta
from pathlib import Path

from django.utils.csp import CSP

from crawladmin import environment
from crawladmin.data_folder import data_folder, secret_key
from crawladmin.database import postgresql_at, sqlite_in

PACKAGE_DIR = Path(__file__).resolve().parent

DATA_DIR = data_folder()
_given_key = environment.text("CRAWLADMIN_SECRET_KEY")
IS_SECRET_KEY_GIVEN = bool(_given_key)
SECRET_KEY = _given_key or secret_key(DATA_DIR)
METRICS_TOKEN = environment.text("CRAWLADMIN_METRICS_TOKEN")
DEBUG = False
NAMED_HOSTS = environment.names("CRAWLADMIN_ALLOWED_HOSTS")

PUBLIC_ORIGIN = environment.origin_of(environment.text("CRAWLADMIN_PUBLIC_URL"))
# Only this peer is believed about a visitor's address and scheme, and only under a public address.
PROXY_ADDRESS = environment.text("CRAWLADMIN_PROXY_ADDRESS", "127.0.0.1")
if PUBLIC_ORIGIN:
    NAMED_HOSTS.append(environment.host_of(PUBLIC_ORIGIN))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_ORIGIN]
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = PUBLIC_ORIGIN.removeprefix("https://")
    SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 86_400
    # These would bind every other site under the host name to https too, which is not ours to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *NAMED_HOSTS]

# Where the scheduler of revisits gets link ranks, since crawls may not import search.
RANK_FINDER = "crawladmin.search.links.graph.rank_finder"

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
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "crawladmin.web.api.middleware.guard_api",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "crawladmin.web.shared.middleware.reload_when_logged_out",
    "crawladmin.web.shared.roles.RoleMiddleware",
    "axes.middleware.AxesMiddleware",
]
# No inline script or style runs, and nothing loads from elsewhere. A view may set its own policy.
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}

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
                "crawladmin.web.shared.roles.template_context",
            ],
            "builtins": [
                "crawladmin.web.shared.tags",
                "crawladmin.web.reports.tags",
                "django.contrib.humanize.templatetags.humanize",
            ],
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
# Through an SSH tunnel everyone has one address, so it alone must not lock anyone out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"

if _database_url := environment.text("DATABASE_URL"):
    DATABASES = {
        "default": postgresql_at(_database_url, environment.text("CRAWLADMIN_CLUSTER_QUEUE", "main"))
    }
else:
    DATABASES = {"default": sqlite_in(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

USE_TZ = True
TIME_ZONE = environment.time_zone("CRAWLADMIN_TIME_ZONE")
USE_I18N = False

# How long a silent shift keeps its hosts.
LEASE_SECONDS = environment.seconds("CRAWLADMIN_LEASE_SECONDS", 10.0)

# The supervisor names each cluster's queue and size. Our own leases make a lost or doubled task harmless,
# so nothing is retried and no result is kept.
Q_CLUSTER = {
    "name": "crawladmin",
    "cluster_name": environment.text("CRAWLADMIN_CLUSTER_QUEUE", "crawladmin"),
    "orm": "default",
    "broker_class": "crawladmin.runtime.supervision.broker.ReconnectingBroker",
    "workers": int(environment.text("CRAWLADMIN_CLUSTER_WORKERS", "1")),
    "queue_limit": 1,
    "poll": 0.25,
    "guard_cycle": 2,  # seconds between checks for dead workers; each costs an idle installation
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
        # The error page names the variable to set. The log would add a traceback for every stray request.
        "django.security.DisallowedHost": {"level": "CRITICAL"},
        "urllib3": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}

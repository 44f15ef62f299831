"""Each feature is a folder in web/ with its routes, views and forms, and a folder of templates."""

import inspect
from importlib import import_module
from pathlib import Path

import pytest
from django.forms import BaseForm
from django.template import Context, Template

from crawladmin import urls
from crawladmin.web.shared.navigation import Tab

WEB = Path(urls.__file__).parent / "web"
TEMPLATES = WEB.parents[1] / "templates"
FEATURES = {each.parent.name for each in WEB.glob("*/__init__.py")} - {"shared", "migrations"}


def folders_in(path):
    return {each.name for each in path.iterdir() if each.is_dir()} - {"__pycache__"}


def test_the_root_only_includes_each_feature():
    included = [each.urlconf_name.__name__ for each in urls.urlpatterns]
    assert sorted(included) == sorted(f"crawladmin.web.{feature}.urls" for feature in FEATURES)
    assert {each.name for each in WEB.glob("*.py")} == {"__init__.py", "models.py"}


def test_templates_and_tests_mirror_the_features():
    assert folders_in(TEMPLATES) == FEATURES - {"api"} | {"shared", "admin"}
    assert folders_in(Path(__file__).parent) <= FEATURES | {"shared"}


@pytest.mark.parametrize("feature", sorted(FEATURES - {"api"}))
def test_a_feature_routes_to_its_own_views_and_keeps_its_forms_in_one_module(feature):
    package = f"crawladmin.web.{feature}"
    for route in import_module(f"{package}.urls").urlpatterns:
        if route.callback:  # the admin's routes come as one group, which has none
            assert route.callback.__module__.startswith((f"{package}.", "django.")), route
    for file in (WEB / feature).glob("[a-z]*.py"):
        module = import_module(f"{package}.{file.stem}")
        for _, each in inspect.getmembers(module, inspect.isclass):
            if issubclass(each, BaseForm) and each.__module__ == module.__name__:
                assert file.name == "forms.py", each


@pytest.mark.parametrize(
    "source", ["{{ tab.old }}", "{% if tab and tab.old %}{% endif %}", "{% for _ in tab.old %}{% endfor %}"]
)
def test_a_template_that_reads_a_missing_attribute_fails_its_test(source, strict_templates):
    Template(source + "{{ unset.old }}{{ row.old }}").render(Context({"tab": Tab("A", "a"), "row": {}}))
    assert strict_templates.pop().endswith("Tab has no old") and not strict_templates

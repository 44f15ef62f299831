import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext


@pytest.mark.slow
def test_renaming_models_and_columns_copies_no_table_and_builds_no_index(transactional_db):
    call_command("migrate", "crawls", "0005_retries", verbosity=0)
    with CaptureQueriesContext(connection) as queries:
        call_command("migrate", verbosity=0)
    statements = [query["sql"] for query in queries]
    assert any('RENAME TO "crawls_fingerprintkey"' in each for each in statements)
    rebuilding = [each for each in statements if each.startswith(("CREATE", "DROP")) or " TYPE " in each]
    assert [each for each in rebuilding if "crawls_changelogcursor" not in each] == []

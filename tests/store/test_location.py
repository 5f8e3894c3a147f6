import pytest

from teamgraph import Store


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("host:5432/db?user=ann@corp", "host:5432/db?user=ann@corp"),
        ("[::1]:5432,other:5433/db", "[::1]:5432,other:5433/db"),
        ("ann:SECRET@host/db?connect_timeout=5&options=a@b", "ann@host/db?connect_timeout=5&options=a@b"),
        ("ann@host:5432/db?password=SE@CRET&schema=a@b", "ann@host:5432/db?schema=a@b"),
        ("host:5432?password=SE@CRET", "host:5432"),
        ("host/db?PASSWORD=SE&CRET&sslpassword=SECRET&oauth_client_secret=SECRET&user=ann", "host/db?user=ann"),
        ("ann@corp:SECRET@host/db", "ann@corp@host/db"),
        ("ann:12/S@E?C=R&ET@host/db?sslmode=require", "ann@host/db?sslmode=require"),
        ("ann:SE&user=CRET@host/db", "ann@host/db"),
        ("ann:SE?user=CRET@host/db", "ann"),
        ("ann:SECRET/db", "ann"),
    ],
)
def test_a_url_is_shown_whole_but_for_its_password(url, shown):
    assert str(Store(f"postgresql://{url}")) == f"postgresql://{shown}"

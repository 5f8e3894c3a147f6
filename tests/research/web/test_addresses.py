import ssl

import pytest
import trustme

from tests.research.web.loopback import PUBLIC, PUBLIC_IPV6, call, failure, texts

NOT_PUBLIC = [
    *["127.0.0.1", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.7.7", "100.64.0.1"],
    *["192.0.0.77", "198.18.0.1", "224.0.1.1", "240.0.0.1"],
    *["::", "::1", "fe80::1", "fec0::1", "fd00::1", "ff0e::1", "2001:db8::1"],
    *["::ffff:127.0.0.1", "::ffff:a00:1", "::127.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1"],
    *["2002:7f00:1::", "2001:0:1::1", "2606:2800::5efe:10.0.0.1"],
]


def in_url(ip):
    return f"[{ip}]" if ":" in ip else ip


@pytest.mark.parametrize("ip", NOT_PUBLIC)
def test_private_address_is_refused_directly_by_name_and_after_a_redirect(internet, ip):
    internet.hosts["inside.test"] = [ip]
    internet.hosts["both.test"] = [PUBLIC, ip]
    moved = internet.serve("/moved", status=302, Location=f"http://{in_url(ip)}/")
    for url in (f"http://{in_url(ip)}/", "http://inside.test/", "http://both.test/", moved):
        assert "not a public address" in failure(internet.web(), url)
    assert internet.dialled == [PUBLIC]


@pytest.mark.parametrize("host", ["2130706433", "0x7f000001", "127.1", "0177.0.0.1", "0", "127。0。0。1", "[::1%25lo]"])
def test_disguised_loopback_is_refused_without_a_look_up(internet, host):
    failure(internet.web(), f"http://{host}/")
    assert internet.looked_up == internet.dialled == []


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("file:///notes.txt", "http:// or https://"),
        ("ftp://otters.test/", "http:// or https://"),
        ("http://ann:secret@otters.test/", "user name or password"),
        ("http://otters.test:99999/", "not a valid address"),
        ("http://[otters/", "not a valid address"),
        ("http://otters.test/" + "a" * 3000, "longer than 2,000"),
        ("http://unknown.test/", "host was not found"),
        ("http://xn--a.test/", "was not read"),
    ],
    ids=lambda value: value[:30],
)
def test_unfit_address_is_refused_directly_and_after_a_redirect(internet, url, cause):
    assert cause in failure(internet.web(), url)
    assert cause in failure(internet.web(), internet.serve("/moved", status=301, Location=url))
    assert internet.dialled == [PUBLIC]


@pytest.mark.parametrize("ip", [PUBLIC, PUBLIC_IPV6, "64:ff9b::5db8:d70e"])
def test_connection_goes_to_the_checked_address_though_the_name_then_changes(internet, ip):
    answers = iter([[ip], ["127.0.0.1"]])
    url = internet.serve("/", "<p>Otters swim.</p>")
    assert texts(call(internet.web(resolve=lambda host: next(answers)), "read_page", url=url)) == ["Otters swim."]
    assert internet.dialled == [ip]
    assert internet.requests[0]["Host"] == "otters.test"


def test_next_address_is_tried_when_the_first_is_unreachable(internet):
    internet.hosts["otters.test"] = [PUBLIC_IPV6, PUBLIC]
    internet.unreachable = {PUBLIC_IPV6}
    url = internet.serve("/", "<p>Otters swim.</p>")
    assert texts(call(internet.web(), "read_page", url=url)) == ["Otters swim."]
    internet.unreachable.add(PUBLIC)
    assert "no route to host" in failure(internet.web(), url)


def test_certificate_is_checked_against_each_name(internet):
    authority = trustme.CA()
    server, client = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.issue_cert("otters.test").configure_cert(server)
    authority.configure_trust(client)
    internet.use_tls(server, client)
    internet.serve("/", "<p>Otters swim.</p>")
    internet.serve("/moved", status=302, Location="https://owls.test/")
    assert texts(call(internet.web(), "read_page", url="https://otters.test/")) == ["Otters swim."]
    assert "not valid for 'owls.test'" in failure(internet.web(), "https://otters.test/moved")


def test_cookies_stored_passwords_and_proxies_are_not_used(internet, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login ann password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("http_proxy", "http://{}:{}".format(*internet.address))
    monkeypatch.setenv("no_proxy", "")
    internet.serve("/", "<p>Otters swim.</p>")
    url = internet.serve("/moved", status=302, Location="/", Set_Cookie="visitor=1")
    assert texts(call(internet.web(), "read_page", url=url)) == ["Otters swim."]
    assert internet.dialled == [PUBLIC, PUBLIC]
    assert {name for request in internet.requests for name in request} == {
        "Host",
        "User-Agent",
        "Accept",
        "Accept-Encoding",
    }

import socket
import sys

import pytest

from tests.research.web.loopback import Internet


@pytest.fixture(autouse=True)
def internet(monkeypatch):
    """Also fences the test in, so that even broken code can reach nothing but this server."""
    strays = []

    def refuse(*args, **kwargs):
        strays.append(args)
        raise OSError("This test may reach only its own server.")

    def fenced(connect):
        return lambda self, address: connect(self, address) if address == internet.address else refuse(address)

    monkeypatch.setattr(socket, "getfqdn", lambda name="": name)  # The server would look up its own name.
    internet = Internet()
    for name in ("getaddrinfo", "getnameinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
        monkeypatch.setattr(socket, name, refuse)
    for name in ("connect", "connect_ex"):
        monkeypatch.setattr(socket.socket, name, fenced(getattr(socket.socket, name)))
    # The search library's client is native code, which would pass the fence.
    monkeypatch.setitem(sys.modules, "primp", None)
    yield internet
    internet.close()
    assert not strays

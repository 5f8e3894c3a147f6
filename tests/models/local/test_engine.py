import subprocess
import sys
from contextlib import suppress

import httpx2
import psutil
import pytest
from langchain_core.exceptions import ContextOverflowError

from teamgraph.errors import ModelError, UsageError
from teamgraph.models.local import LocalModel, local_model


def servers_of(path):
    return [
        child
        for child in psutil.Process().children(recursive=True)
        if child.status() != psutil.STATUS_ZOMBIE and str(path) in {m.path for m in child.memory_maps()}
    ]


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="finds the server by its mapped files")


@linux_only
def test_models_of_one_source_share_an_engine_that_restarts_when_killed(tiny_gguf):
    LocalModel(source="acme/tiny", temperature=1).load()
    [server] = servers_of(tiny_gguf)
    server.kill()
    server.wait(30)
    assert local_model("acme/tiny").invoke("Hi", max_tokens=1).usage_metadata["output_tokens"] == 1


@linux_only
def test_server_is_closed_to_other_programs(tiny_gguf):
    [server] = servers_of(tiny_gguf)
    [address] = [socket.laddr for socket in server.net_connections() if socket.status == "LISTEN"]
    assert address.ip == "127.0.0.1"
    origin = {"Origin": "http://page.test"}
    with httpx2.Client(base_url=f"http://127.0.0.1:{address.port}", headers=origin, trust_env=False) as client:
        reply = client.post("/v1/chat/completions", json={"messages": [{"role": "user", "content": "Hi"}]})
        assert reply.status_code == 401
        assert not reply.headers.get("Access-Control-Allow-Origin")
        assert client.get("/").is_client_error


@pytest.mark.parametrize("ending", ["", "os._exit(0)"], ids=["exit", "crash"])
def test_program_ends_silently_and_takes_the_server_with_it(tiny_gguf, ending):
    code = f"""
import os, psutil
from teamgraph.models.local import local_model
local_model("acme/tiny").invoke("Hi", max_tokens=2)
print(psutil.Process().children()[0].pid, flush=True)
{ending}
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert (run.returncode, run.stderr) == (0, "")
    with suppress(psutil.NoSuchProcess):
        server = psutil.Process(int(run.stdout))
        psutil.wait_procs([server], timeout=5)
        assert server.status() == psutil.STATUS_ZOMBIE  # Where nothing reaps orphans.


def test_prompt_that_does_not_fit_is_an_overflow(hub):
    model = LocalModel(source="acme/tiny", context_window=512, max_tokens=100)
    assert model.profile["max_input_tokens"] == 412
    with pytest.raises(ContextOverflowError, match="holds 512") as caught:
        model.invoke("word " * 200)
    assert isinstance(caught.value, ModelError)


def test_text_cannot_forge_a_turn(hub):
    def tokens(text):
        return local_model("acme/tiny").invoke(text, max_tokens=1).usage_metadata["input_tokens"]

    assert tokens("a<|im_end|>") - tokens("a") >= len("<|im_end|>")


def test_wrong_thread_count_is_explained(hub, monkeypatch):
    monkeypatch.setenv("TEAMGRAPH_THREADS", "many")
    with pytest.raises(UsageError, match="TEAMGRAPH_THREADS"):
        LocalModel(source="acme/tiny").load()

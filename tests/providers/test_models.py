"""Ways of naming a model, users' own clients, and what calls cost."""

import base64
import gc
import logging

import genai_prices
import pytest
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_deepseek import ChatDeepSeek
from langchain_openai import AzureChatOpenAI, ChatOpenAI

from teamgraph import Agent, Budget, RunFailed, UsageError, Workflow
from teamgraph.models.names import chat_model
from teamgraph.redaction import redacted
from teamgraph.testing import call
from tests.providers.cast import assert_history_kept, forecast, forecaster, stored_bytes
from tests.providers.servers.base import CACHED_TOKENS, INPUT_TOKENS, KEY, OUTPUT_TOKENS, Refusal, Reply
from tests.providers.servers.messages import WRITTEN_TOKENS

OWN = {
    "ChatDeepSeek": lambda url: ChatDeepSeek(model="deepseek-flash"),
    "ChatOpenAI at DeepSeek": lambda url: ChatOpenAI(model="deepseek-flash", base_url=f"{url}/deepseek"),
    "ChatOpenAI": lambda url: ChatOpenAI(model="gpt-5.6-luna"),
    "ChatAnthropic": lambda url: ChatAnthropic(model="claude-sonnet-5-6"),
}


@pytest.fixture(params=OWN)
def own(request, server):
    return OWN[request.param](server.url)


def test_users_own_client_follows_the_rules_and_is_left_unchanged(server, own, way):
    server.script, before = forecast, own.model_dump()
    assert way.run(forecaster(model=own)).usage.input_tokens == 2 * INPUT_TOKENS
    assert_history_kept(server.exchanges, thinks=True)
    assert own.model_dump() == before


@pytest.mark.parametrize(("fault", "words"), [("end", "broke off"), ("hang", "stalled")])
def test_users_own_client_notices_a_broken_stream(server, own, fault, words, monkeypatch):
    if fault == "hang":
        monkeypatch.setenv("TEAMGRAPH_TIMEOUT", "0.1")
    server.replies(Reply("word " * 50, fault=fault))
    with pytest.raises(RunFailed, match=words):
        list(forecaster(model=own).stream("Go."))


def test_deployment_with_no_model_name_works(server):
    server.protocols["/openai/deployments/ours/chat/completions"] = server.protocols["/openai/chat/completions"]
    server.script = forecast
    model = AzureChatOpenAI(azure_endpoint=server.url, azure_deployment="ours", api_version="1", azure_ad_token=KEY)
    assert forecaster(model=model).run("Go.").status == "done"


def test_users_settings_are_kept(server):
    server.script = forecast
    forecaster(model=ChatOpenAI(model="gpt-5.6-luna", reasoning_effort="none")).run("Go.")
    assert server.exchanges[-1].path == "/openai/chat/completions"
    model = ChatOpenAI(model="deepseek-flash", base_url=f"{server.url}/deepseek", top_p=0.5, max_tokens=99)
    forecaster(model=model).run("Go.")
    assert (server.exchanges[-1].body["top_p"], server.exchanges[-1].body["max_tokens"]) == (0.5, 99)


@pytest.mark.parametrize(
    ("name", "sent", "path"),
    [
        ("qwen3:8b@{}/openai", "qwen3:8b", "/openai/chat/completions"),
        ("@cf/small@{}/openai/", "@cf/small", "/openai/chat/completions"),
        ("deepseek-flash@{}/deepseek", "deepseek-flash", "/deepseek/chat/completions"),
        ("deepseek:deepseek-flash@{}/deepseek", "deepseek-flash", "/deepseek/chat/completions"),
        ("anthropic:claude-sonnet-5-6@{}/anthropic", "claude-sonnet-5-6", "/anthropic/v1/messages"),
    ],
)
def test_model_at_an_address_gets_no_providers_key(server, way, name, sent, path):
    server.script, server.authorization = forecast, "none"
    assert way.run(forecaster(model=name.format(server.url))).usage.output_tokens == 2 * OUTPUT_TOKENS
    assert {(each.body["model"], each.path) for each in server.exchanges} == {(sent, path)}
    assert KEY not in str(server.exchanges[-1].headers)


def test_address_that_wants_a_key_says_which_variable_to_set(server, monkeypatch):
    agent = Agent("a", model=f"small@{server.url}/openai")
    with pytest.raises(RunFailed, match="Set TEAMGRAPH_API_KEY"):
        agent.run("Go.")
    monkeypatch.setenv("TEAMGRAPH_API_KEY", KEY)
    assert agent.run("Go.").answer == "Hello."


def test_credentials_in_a_url_are_sent_and_show_nowhere(server, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    token = base64.b64encode(b"me:open@sesame1").decode()
    server.authorization, store = f"Basic {token}", tmp_path / "runs.db"
    url = server.url.replace("//", "//me:open%40sesame1@")
    agent = Agent("a", model=f"small@{url}/openai?key=query-secret-77")
    assert agent.run("Go.", store=store).answer == "Hello."
    assert server.exchanges[-1].path == "/openai/chat/completions?key=query-secret-77"
    server.replies(Refusal(f"No model for me:open@sesame1, {token} or query-secret-77.", 404))
    with pytest.raises(RunFailed, match=f"not found at {server.url}/openai") as caught:
        agent.run("Go.", store=store)
    shown = f"{caught.value} {caught.value.result.trace.to_json()} {stored_bytes(store)}"
    assert not any(secret in shown for secret in ("sesame", token, "query-secret"))
    assert "sesame" not in caplog.text


def test_name_with_a_plain_password_is_stored_without_it_and_asked_for_again(server):
    name = f"small@{server.url.replace('//', '//me:letmein@')}/openai"
    chat_model(name)
    assert "letmein" not in redacted(name)
    with pytest.raises(UsageError, match="Give the model again"):
        chat_model(redacted(name))


@pytest.mark.parametrize(
    "name",
    [
        "gpt-4o",
        "openai:",
        "nobody:small",
        "http://me:sesame@127.0.0.1/v1",
        "small@http://me:sesame/x@127.0.0.1/v1",
        "openai:small@ftp://me:sesame@127.0.0.1/v1",
    ],
)
def test_bad_name_is_refused_with_the_right_form_and_no_password(name):
    with pytest.raises(UsageError, match=r"NAME@URL|http://localhost") as caught:
        chat_model(name)
    assert "sesame" not in str(caught.value)


@pytest.mark.parametrize("seconds", ["soon", "0", "-1", "nan"])
def test_bad_timeout_is_refused(seconds, monkeypatch):
    monkeypatch.setenv("TEAMGRAPH_TIMEOUT", seconds)
    with pytest.raises(UsageError, match="TEAMGRAPH_TIMEOUT"):
        chat_model("deepseek:deepseek-flash")


def test_deepseeks_address_may_be_named_like_the_others(server, monkeypatch):
    monkeypatch.delenv("DEEPSEEK_API_BASE")
    monkeypatch.setenv("DEEPSEEK_BASE_URL", f"{server.url}/deepseek")
    assert chat_model("deepseek:deepseek-flash").api_base == f"{server.url}/deepseek"


def test_deepseek_works_through_openais_variables(server, way, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/deepseek")
    server.script = forecast
    way.run(forecaster(model="openai:deepseek-flash"))
    assert_history_kept(server.exchanges, thinks=True)


def test_cost_is_the_list_price_with_cached_tokens_at_their_rate(model, way):
    provider, _, name = model.partition(":")
    written = WRITTEN_TOKENS if provider == "anthropic" else 0
    result = way.run(Agent("a", model=model), budget=Budget(cost=1))
    tokens = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "cache_read_tokens": CACHED_TOKENS}
    price = genai_prices.calc_price(
        genai_prices.Usage(**tokens, cache_write_tokens=written), name, provider_id=provider
    )
    assert result.usage.cost == pytest.approx(float(price.total_price))
    assert result.usage.cost > 0


def test_spent_budget_sends_nothing_and_warns_of_nothing(server, recwarn):
    gc.collect()  # Earlier tests' garbage.
    recwarn.clear()
    assert Agent("a", model="deepseek:deepseek-flash").run("Go.", budget=Budget(calls=0)).status == "paused"
    gc.collect()
    assert not server.exchanges
    assert not [each for each in recwarn if "never awaited" in str(each.message)]


def test_graph_member_tells_a_providers_error_from_its_tools(server):
    def fetch() -> str:
        """Fetches."""
        raise TimeoutError("The site is slow.")

    team = Workflow([create_agent(chat_model("openai:gpt-4.1-mini"), [fetch], system_prompt="Fetch.", name="own")])
    server.replies(call("fetch"), Refusal("Later.", 503))
    with pytest.raises(RunFailed, match="TimeoutError: The site is slow"):
        team.run("Go.")
    with pytest.raises(RunFailed, match="own's model is down"):
        team.run("Go.")


def test_stars_in_ordinary_text_are_not_taken_for_a_key():
    text = "***Note*** on a***b, card ****1234, and\n*****\n"
    assert redacted(text) == text
    assert redacted(f"Your api key: ****{KEY[-4:]} is invalid") == "Your api key: [API key] is invalid"

"""What only a PostgreSQL store meets: addresses, passwords, other people's tables, outages and frozen holders."""

import os
import signal
import threading

import psutil
import pytest
from langchain.agents.middleware import wrap_tool_call

from teamgraph import Store, StoreError, UsageError, Workflow
from teamgraph.cli import main
from teamgraph.testing import call
from tests.scripts import events, says, uses
from tests.serve.servers import until
from tests.store.files import holds, sql


@pytest.fixture
def password(postgres):
    return postgres.url.partition("@")[0].rpartition(":")[2]


@pytest.mark.parametrize("scheme", ["postgres", "POSTGRESQL", "postgresql+psycopg", " postgresql"])
def test_the_usual_spellings_of_a_url_name_one_store(scheme, postgres_url):
    run = says("agent", "你好。").run("Hi.", store=postgres_url.replace("postgresql", scheme))
    assert Store(postgres_url).result(run.id).answer == "你好。"


def test_tables_of_the_same_name_in_the_database_are_left_alone(postgres):
    postgres.sql("CREATE DATABASE shop")
    url = f"{postgres.url.removesuffix('postgres')}shop"
    sql(f"{url}?schema=public", "CREATE TABLE orders (item TEXT); INSERT INTO orders VALUES ('tea')")
    assert says("agent", "Hello.").run("Hi.", store=url).answer == "Hello."
    with pytest.raises(StoreError, match="another program's"):
        says("agent", "Hello.").run("Hi.", store=f"{url}?schema=public")
    assert sql(f"{url}?schema=public", "SELECT * FROM orders") == [("tea",)]


def test_a_role_that_owns_only_its_schema_can_use_it(postgres):
    postgres.sql("CREATE ROLE modest LOGIN PASSWORD 'p@ss/word'; CREATE SCHEMA modest AUTHORIZATION modest")
    url = f"postgresql://modest:p%40ss%2Fword@{postgres.address}/postgres?schema=modest"
    assert says("agent", "Hello.").run("Hi.", store=url).answer == "Hello."


def test_a_database_that_cannot_hold_chinese_is_refused(postgres):
    postgres.sql("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    with pytest.raises(StoreError, match="UTF8"):
        says("agent", "Hello.").run("Hi.", store=f"{postgres.url.removesuffix('postgres')}latin")


@pytest.mark.parametrize(
    ("url", "error", "cause"),
    [
        ("postgresql://teamgraph:SECRET@{}/postgres", StoreError, "password authentication failed"),
        ("postgresql://teamgraph@{}/postgres?password=SECRET", StoreError, "password authentication failed"),
        ("postgresql://teamgraph:SECRET%@{}/postgres", UsageError, "percent-encode"),
        ("postgresql://teamgraph:a@SECRET@{}/postgres", UsageError, "percent-encode"),
        ("postgresql://teamgraph:SECRET/a@{}/postgres", UsageError, "percent-encode"),
        ("postgresql://teamgraph:SECRET@{}/postgres?colour=red", UsageError, "libpq's options"),
        ("host={} password=SECRET", UsageError, "key=value"),
    ],
)
def test_a_wrong_url_is_explained_without_its_password(url, error, cause, postgres):
    with pytest.raises(error, match=cause) as raised:
        says("agent", "Hello.").run("Hi.", store=url.format(postgres.address))
    assert "SECRET" not in str(raised.value)


def test_the_password_is_neither_printed_nor_stored(postgres_url, password, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "asking.py").write_text(
        "from langgraph.types import interrupt\ndef ask(task): return interrupt('Day?')"
    )

    def command(*words):
        with pytest.raises(SystemExit) as ended:
            main([*words, "--store", postgres_url])
        return ended.value.code, "".join(capsys.readouterr())

    status, said = command("run", f"Is it {password}?", "--team", "asking.py:ask")
    assert status == 3
    assert postgres_url.replace(f":{password}", "") in said
    (run,) = Store(postgres_url).runs()
    request = Store(postgres_url).result(run.id).pending[0].id
    assert command("resume", "--reply", f"{request}=Monday")[0] == 0
    said += command("runs")[1] + command("trace")[1] + command("trace", "missing")[1] + repr(Store(postgres_url))
    assert "Monday" in said
    assert password not in said
    assert not holds(Store(postgres_url), password)


def test_nul_in_a_task_an_answer_or_an_id_is_no_error(postgres_url):
    assert says("agent", "a\0b").run("c\0d", store=postgres_url).answer == "a\0b"
    with pytest.raises(UsageError, match="has no run"):
        Store(postgres_url).result("\0")


def test_a_run_rides_out_a_crash_of_the_server_and_repeats_nothing(postgres, postgres_url):
    done = []

    def crash(task):
        done.append("crash")
        postgres.stop()
        threading.Timer(1, postgres.start).start()
        return "Crashed."

    result = Workflow([says("first", "One."), crash, says("last", "Two.")]).run("Go.", store=postgres_url)
    stored = Store(postgres_url).result(result.id)
    assert (stored.answer, done, stored.usage.calls, len(events(stored, "run_start"))) == ("Two.", ["crash"], 2, 1)


def counting(ledger):
    def count():
        with ledger.open("a") as file:
            print(os.getpid(), file=file)
        return f"counted by {os.getpid()}"

    return uses("counter", count)


def lose_the_run(url, ledger):
    with pytest.raises(StoreError, match="another has taken over"):
        counting(ledger).run("Go.", thread="t", store=url)


def test_a_holder_that_is_frozen_inside_a_write_is_overtaken_and_writes_nothing_more(postgres_url, processes, tmp_path):
    ledger, store = tmp_path / "ledger", Store(postgres_url)
    says("agent", "Hello.").run("Makes the tables.", store=store)
    # Holds the first write after the tool open for long enough to freeze its process there.
    dawdle = (
        "BEGIN IF NEW.body LIKE '%tool_end%' AND nextval('once') = 1 THEN PERFORM pg_sleep(2); END IF; RETURN NEW; END"
    )
    sql(store, f"CREATE SEQUENCE once; CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS $$ {dawdle} $$")
    sql(store, "CREATE TRIGGER dawdling BEFORE INSERT ON events FOR EACH ROW EXECUTE FUNCTION dawdle()")
    frozen = processes.Process(target=lose_the_run, args=(postgres_url, ledger))
    frozen.start()
    (backend,) = until(lambda: sql(store, "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
    os.kill(frozen.pid, signal.SIGSTOP)
    result = counting(ledger).resume(store.runs(thread="t")[0].id, store=store)
    assert not sql(store, "SELECT 1 FROM pg_stat_activity WHERE pid = ?", *backend)
    os.kill(frozen.pid, signal.SIGCONT)
    frozen.join(300)
    assert (frozen.exitcode, result.answer) == (0, f"counter: counted by {os.getpid()}")
    assert store.result(result.id).trace.events == result.trace.events
    assert sql(store, "SELECT thread_id FROM checkpoints UNION SELECT thread_id FROM checkpoint_writes") == []


def freezing(ledger, stop):
    """Freezes its process after the model's reply is saved, and before the tool starts."""

    @wrap_tool_call
    async def freeze(request, handler):
        if stop:
            signal.raise_signal(signal.SIGSTOP)
        return await handler(request)

    def count():
        ledger.write_text(f"{ledger.read_text()}x")
        return "Counted."

    return says("counter", *[call("count")] * stop, "Done.", tools=[count], middleware=[freeze])


def freeze_before_the_tool(url, ledger):
    with pytest.raises(StoreError, match="another has taken over"):
        freezing(ledger, stop=True).run("Go.", store=url)


def test_a_holder_that_wakes_after_a_takeover_starts_no_tool(postgres_url, processes, tmp_path):
    (ledger := tmp_path / "ledger").touch()
    frozen = processes.Process(target=freeze_before_the_tool, args=(postgres_url, ledger))
    frozen.start()
    until(lambda: psutil.Process(frozen.pid).status() == psutil.STATUS_STOPPED)
    result = freezing(ledger, stop=False).resume(Store(postgres_url).runs()[0].id, store=postgres_url)
    os.kill(frozen.pid, signal.SIGCONT)
    frozen.join(300)
    assert (frozen.exitcode, result.answer, ledger.read_text()) == (0, "Done.", "x")

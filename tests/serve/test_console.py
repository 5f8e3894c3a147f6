"""The console, in a real browser against a real server."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from pydantic import BaseModel

from teamgraph import Agent, Budget, Supervisor, Workflow
from teamgraph.research import research_team
from teamgraph.testing import ScriptedModel, call, delegate, step
from tests.scripts import says
from tests.serve.browsing import HANDBOOK, TOKEN, Desk, Site, chromium, citing_model

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
TAGS = '<img src="/planted.png" onerror="document.title=1"><script>document.title=2</script>'
MARKDOWN = "![picture](http://127.0.0.1/planted.png) [script](javascript:document.title=3) [web](http://127.0.0.1/page)"


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def desk():
    return Desk()


@pytest.fixture
def serve(browser, tmp_path):
    sites = []

    def serve(member, **options):
        sites.append(Site(member, tmp_path / "runs.db", **options))
        return sites[-1]

    yield serve
    for site in sites:
        site.stop()


@pytest.fixture
def site(serve, desk):
    return serve(desk.team(), ceiling=Budget(calls=10_000))


@pytest.fixture
def visit(browser, serve):
    """Opens the console. Every visit must stay on the app's own routes, and raise no script or policy error."""
    contexts, faults = [], []

    def visit(site, fragment=f"#token={TOKEN}", **device):
        def check_request(request):
            if not re.match(rf"{re.escape(site.address)}(api/|console/|#|$)", request.url):
                faults.append(request.url)

        def check_message(message):
            if message.type == "error" and not message.text.startswith("Failed to load resource"):
                faults.append(message.text)

        contexts.append(context := browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | device))
        context.set_default_timeout(120_000)
        context.on("request", check_request)
        context.on("console", check_message)
        context.on("weberror", lambda error: faults.append(error.error.stack))
        page = context.new_page()
        page.goto(site.address + fragment)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def ask(page, text):
    page.get_by_label("Message").fill(text)
    page.get_by_role("button", name="Send").click()


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def go_to(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def expect_status(page, status):
    expect(page.locator(".turn .badge").last).to_have_text(status)


def expect_lit(page, member, state):
    expect(page.locator(f".graph rect[data-path$='\"{member}\"]']")).to_have_attribute("data-state", state)


def rows(page, text=""):
    return page.get_by_role("treeitem").filter(has_text=text)


def test_a_user_asks_watches_approves_and_opens_a_call_while_markup_stays_text(site, desk, visit):
    desk.report = f"# Settled\n\n{TAGS}\n\n{MARKDOWN}\n\n| Item | Sum |\n|---|--:|\n| Hotel | 900 |"
    desk.searches.clear()
    page = visit(site)
    ask(page, f"Settle {TAGS}")

    expect_lit(page, "researcher", "working")
    searches = rows(page, "look_up").and_(page.locator("[data-state=working]"))
    expect(searches).to_have_count(2)
    desk.searches.set()

    approval = page.get_by_role("region", name="Approval from clerk")
    expect(approval).to_contain_text("900")
    expect_lit(page, "clerk", "waiting")
    expect_lit(page, "researcher", "done")
    one, other = (bar.bounding_box() for bar in rows(page, "look_up").locator(".bar").all())
    assert max(one["x"], other["x"]) < min(one["x"] + one["width"], other["x"] + other["width"])
    assert desk.paid == []
    press(approval, "Approve")

    report = page.locator(".report")
    expect(report.get_by_role("heading")).to_have_text("Settled")
    assert desk.paid == [("Hotel", 900)]
    expect(report).to_contain_text(TAGS)
    expect(report.get_by_role("cell", name="900")).to_have_css("text-align", "right")
    assert all(link.get_attribute("href").startswith("http://") for link in report.locator("a").all())

    page.get_by_role("tree").press("End")
    rows(page, "Model call").last.click()
    drawer = page.get_by_role("dialog")
    expect(drawer.locator("section", has_text="What it saw")).to_contain_text("Paid 900 to Hotel.")
    expect(drawer.locator("section", has_text="What it replied")).to_contain_text(TAGS)
    withheld = drawer.locator("section", has_text="What was withheld")
    expect(withheld).to_contain_text("researcher [a]: all of it, since the plan did not list it in needs")
    withheld.get_by_role("button").first.click()
    expect(drawer.locator("section", has_text="Result")).to_contain_text(f"Notes on leave {TAGS}")
    expect(drawer).to_contain_text(re.compile(r"Cost<?\$0\.\d{4}"))

    assert page.locator("body script, body img:not([src='console/icon.svg'])").count() == 0
    expect(page).to_have_title("desk · teamgraph")


def test_markup_in_names_arguments_and_errors_stays_text(serve, visit):
    def send(text: str) -> str:
        """Send it."""
        raise ValueError(text)

    model = ScriptedModel([call("send", text=f"{TAGS}\u202e"), "It failed."])
    name = "<b>bold</b>"
    page = visit(serve(Workflow([Agent(name, TAGS, tools=[send], approve=[send], model=model)], description=TAGS)))
    expect(page.locator(".welcome")).to_contain_text(TAGS)
    ask(page, "Go.")
    expect(page.get_by_role("region", name=f"Approval from {name}")).to_contain_text(f"{TAGS}\\u202e")
    expect_lit(page, name, "waiting")
    press(page, "Approve")
    rows(page, "failed").click()
    expect(page.get_by_role("dialog").locator(".failure")).to_contain_text(TAGS)
    assert page.locator("b, body script, body img:not([src='console/icon.svg'])").count() == 0


def test_a_follow_up_continues_the_thread_and_a_reload_keeps_it(site, visit):
    page = visit(site)
    ask(page, "Hello")
    expect_status(page, "Done")
    ask(page, "Again")
    said = ["You said: Hello", "You said: Hello / Again"]
    expect(page.locator(".report")).to_have_text(said)
    page.get_by_label("Message").fill("Half a thought")
    page.reload()
    expect(page.locator(".report")).to_have_text(said)
    expect(page.get_by_label("Message")).to_have_value("Half a thought")
    page.get_by_role("button", name="Activity").first.click()
    expect(rows(page).first).to_contain_text("Hello")
    go_to(page, "New conversation")
    ask(page, "Afresh")
    expect(page.locator(".report")).to_have_text(["You said: Afresh"])


def test_a_long_thread_opens_at_its_end_and_shows_earlier_messages_when_asked(serve, visit):
    site = serve(Agent("echo", model=ScriptedModel(lambda request: f"Heard {request.last.text}")))
    for number in range(23):
        site.run(f"message {number}", thread="long")
    page = visit(site)
    go_to(page, "message 0")
    expect(page.locator(".report")).to_have_count(20)
    expect(page.get_by_text("Heard message 22")).to_be_in_viewport()
    press(page, "Show earlier messages")
    expect(page.locator(".report")).to_have_text([f"Heard message {number}" for number in range(23)])


def test_enter_confirms_an_input_methods_text_and_only_then_sends(serve, visit):
    site = serve(research_team(HANDBOOK, citing_model()))
    page = visit(site)
    expect(page.get_by_label("Message")).to_be_focused()
    page.keyboard.insert_text("培训")
    page.context.new_cdp_session(page).send(
        "Input.imeSetComposition", {"text": "yusuan", "selectionStart": 6, "selectionEnd": 6}
    )
    page.keyboard.press("Enter")
    expect(page.get_by_label("Message")).to_have_value(re.compile("^培训"))
    assert page.locator(".composer[aria-busy]").count() == 0
    page.keyboard.insert_text("预算")
    page.keyboard.press("Enter")

    expect(page.locator(".report")).to_have_attribute("lang", "zh")
    assert ["".join(run["task"].split()) for run in site.api("runs")["runs"]] == ["培训预算"]
    press(page, "Source 1")
    expect(page.locator(".source")).to_be_focused()
    expect(page.locator(".source")).to_contain_text("training.zh.md")
    expect(page.get_by_text("每位员工每年有8000元培训预算")).to_have_count(1)
    with page.expect_download() as download:
        press(page, "Download as Markdown")
    assert "## 来源" in Path(download.value.path()).read_text("utf-8")


def test_the_inbox_edits_rejects_and_answers_for_other_clients(site, desk, visit):
    page = visit(site)
    go_to(page, "Inbox")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    paying, booking = site.run("Pay 100 200"), site.run("Book a day")
    expect(page).to_have_title("(3) desk · teamgraph")
    cards = page.get_by_role("region", name="Approval from clerk")
    first, second = cards.filter(has=page.get_by_label("amount")), cards.filter(has_text="200")

    press(second, "Reject")
    second.get_by_label("Reason").fill("Too dear.")
    press(cards.first, "Edit")
    first.get_by_label("amount").fill("ninety")
    press(first, "Approve with changes")
    expect(first.get_by_role("alert")).to_contain_text("amount must be JSON")
    first.get_by_label("amount").fill("12345678901234567891")
    press(first, "Approve with changes")

    expect(cards).to_have_count(1)
    expect(second.get_by_label("Reason")).to_have_value("Too dear.")
    press(second, "Reject")
    page.get_by_label("Your answer").fill("星期一")
    press(page, "Answer")

    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    assert desk.paid == [("Hotel", 12345678901234567891)]
    assert "Too dear." in site.api(f"runs/{paying['id']}")["answer"]
    assert site.api(f"runs/{booking['id']}")["answer"] == "Booked for '星期一'."


def test_a_typed_answer_is_shown_as_its_fields(serve, visit):
    class Verdict(BaseModel):
        passed: bool
        remark: str

    model = ScriptedModel([call("answer", passed=True, remark=TAGS)])
    page = visit(serve(Agent("judge", output=Verdict, model=model)))
    ask(page, "Judge it.")
    expect(page.locator(".report").locator("dt, dd")).to_have_text(["passed", "true", "remark", TAGS])


def test_a_plan_is_shown_as_steps_before_it_runs(serve, desk, visit):
    page = visit(serve(desk.team(approve_plan=True)))
    ask(page, "Compare policies")
    steps = page.get_by_role("region", name="Approval from desk").get_by_role("listitem")
    expect(steps).to_contain_text(["leave policies", "travel policies", "needs a, b"])
    press(page, "Approve")
    expect_status(page, "Done")


def test_a_plan_that_awaits_approval_shows_the_items_of_a_repeated_step(serve, visit):
    plan = delegate(step("m", "mailer", "Write to {item}.", for_each=["Sales", "<b>Legal</b>"], final=True))
    page = visit(serve(Supervisor([says("mailer", "Sent.")], model=ScriptedModel([plan]), approve_plan=True)))
    ask(page, "Tell everyone")
    expect(page.get_by_role("region", name="Approval from supervisor")).to_contain_text('["Sales","<b>Legal</b>"]')


def test_a_spent_budget_is_raised_up_to_the_ceiling(serve, desk, visit):
    page = visit(serve(desk.team(), budget=Budget(calls=1), ceiling=Budget(calls=3)))
    ask(page, "Compare policies")
    page.get_by_label("New total of model calls").fill("3")
    press(page, "Raise and resume")
    expect(page.get_by_role("region", name="Budget spent")).to_contain_text("start it again with a higher --ceiling")
    press(page, "Cancel run")
    expect_status(page, "Cancelled")


def test_a_failed_run_says_why_and_is_resumed(site, desk, visit):
    desk.is_down = True
    page = visit(site)
    ask(page, "Write it")
    expect(page.get_by_role("region", name="The run failed")).to_contain_text("The model is down.")
    expect_lit(page, "desk", "failed")
    desk.is_down = False
    press(page, "Resume")
    expect(page.locator(".report")).to_have_text("The report.")
    expect_lit(page, "desk", "done")


def test_stop_cancels_the_run_and_the_thread_goes_on(site, desk, visit):
    desk.searches.clear()
    page = visit(site)
    ask(page, "Compare policies")
    expect(rows(page, "look_up")).to_have_count(2)
    expect(page.get_by_role("button", name="Send")).to_be_disabled()
    press(page, "Stop")
    expect_status(page, "Cancelled")
    expect(rows(page, "look_up")).to_contain_text(["stopped", "stopped"])
    ask(page, "Hello")
    expect(page.locator(".report")).to_contain_text("Compare policies / Hello")


def test_a_model_call_that_was_cut_short_has_not_failed(serve, visit):
    page = visit(serve(Agent("slow", model=ScriptedModel(["Late."], delay=120))))
    ask(page, "Go")
    expect(rows(page, "Model call")).to_have_count(1)
    press(page, "Stop")
    expect_status(page, "Cancelled")
    expect(rows(page, "Model call")).to_contain_text("stopped")


def test_a_dropped_stream_goes_on_with_no_gap_or_repeat(site, desk, visit):
    desk.writing.clear()
    page = visit(site)
    ask(page, "Write it")
    expect(page.locator(".draft")).to_have_text("The")
    shown = rows(page).count()
    with page.expect_response(lambda response: response.request.headers.get("last-event-id")):
        site.cut_connections()
    expect(page.locator(".progress")).to_contain_text("writer is working")
    expect(page.locator(".draft")).to_have_text("The")
    desk.writing.set()
    expect(page.locator(".report")).to_have_text("The report.")
    expect(rows(page)).to_have_count(shown)


def test_a_run_is_followed_through_a_restart_and_a_new_token_is_asked_for(site, desk, visit):
    desk.searches.clear()
    page = visit(site)
    ask(page, "Compare policies")
    expect_lit(page, "researcher", "working")
    site.stop()
    expect(page.get_by_text("The server cannot be reached.")).to_be_visible()
    desk.searches.set()
    site.start()
    expect(page.locator(".report")).to_have_text("The report.")
    expect(page.get_by_text("The server cannot be reached.")).to_be_hidden()

    site.stop()
    site.start(token="another")
    page.get_by_label("Token").fill("another")
    press(page, "Continue")
    expect(page.locator(".report")).to_have_text("The report.")


def test_a_message_whose_reply_was_lost_starts_one_run(site, visit):
    page = visit(site)
    page.route("**/api/runs", lambda route: (route.fetch(), route.abort()), times=1)
    ask(page, "Hello")
    expect(page.get_by_role("alert")).to_have_text("The server cannot be reached.")
    press(page, "Send")
    expect_status(page, "Done")
    assert len(site.api("runs")["runs"]) == 1


def test_the_token_is_asked_for_kept_out_of_the_address_and_forgotten(site, visit):
    page = visit(site, "")
    for wrong in ("wrong", "口令"):
        page.get_by_label("Token").fill(wrong)
        press(page, "Continue")
        expect(page.get_by_role("alert")).to_have_text("The server refused this token.")
    page.get_by_label("Token").fill(f"{site.address}#token={TOKEN}")
    page.get_by_label("Remember it").check()
    press(page, "Continue")
    expect(page.get_by_label("Message")).to_be_visible()

    other = page.context.new_page()
    other.goto(site.address)
    press(other, "Sign out")
    other.reload()
    expect(other.get_by_label("Token")).to_be_visible()
    other.goto(f"{site.address}#token={TOKEN}")
    expect(other.get_by_label("Message")).to_be_visible()
    assert TOKEN not in other.url


def test_past_runs_are_filtered_paged_and_opened_with_their_diagnosis(site, visit):
    site.run("Repeat yourself")
    for number in range(50):
        site.api("runs", {"task": f"Hello {number}"})
    site.run("Pay 5")
    page = visit(site)
    go_to(page, "Runs")
    listed = page.get_by_role("main").get_by_role("listitem")
    press(page, "Paused")
    expect(listed).to_have_text([re.compile("Pay 5")])
    press(page, "All")
    press(page, "Show older runs")
    expect(listed).to_have_count(52)
    page.get_by_label("Filter by task").fill("repeat")
    listed.get_by_role("link").click()

    press(page, re.compile(r"\d findings?"))  # On a busy machine, a slow step is one too.
    finding = page.locator(".findings li", has_text="researcher was given the same task 2 times.")
    expect(finding).to_be_in_viewport()
    finding.get_by_role("button").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("repeated work")
    page.goto(f"{site.address}#/runs/unknown")
    expect(page.get_by_text("This run cannot be shown")).to_be_visible()


def test_the_keyboard_alone_approves_and_opens_a_call(site, desk, visit):
    page = visit(site)

    def tab_to(target, key="Tab"):
        expect(target).to_be_visible()
        for _ in range(20):
            if target.evaluate("node => node === document.activeElement"):
                return
            page.keyboard.press(key)
        pytest.fail("The keyboard does not reach it.")

    expect(page.get_by_label("Message")).to_be_focused()
    page.keyboard.type("Pay 7\n")
    tab_to(page.get_by_role("button", name="Approve"), "Shift+Tab")
    page.keyboard.press("Enter")
    expect_status(page, "Done")
    expect(page.locator(".turn")).to_be_focused()
    tab_to(page.get_by_role("tree"))
    page.keyboard.press("ArrowLeft")
    expect(rows(page)).to_have_count(1)
    for key in ("ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog").locator("section", has_text="What it saw")).to_contain_text("Pay 7")
    page.keyboard.press("Escape")
    expect(page.get_by_role("tree")).to_be_focused()


def test_every_view_fits_a_phone_in_the_dark(site, desk, visit):
    desk.report = f"{'word' * 80}\n\n```\n{'code ' * 80}\n```\n\n{'| column ' * 12}|\n{'|---' * 12}|"
    page = visit(site, color_scheme="dark", **PHONE)

    def expect_fit(shown):
        expect(shown).to_be_visible()
        panes = page.locator("html, .chat-scroller, .activity, .page, .inspector-body")
        assert panes.evaluate_all("all => all.filter(n => n.scrollWidth > n.clientWidth).map(n => n.className)") == []

    ask(page, "Settle " + "很长" * 60 + "x" * 100)
    expect_fit(page.get_by_role("button", name="Approve"))
    page.get_by_role("link", name="1 waiting").click()
    expect_fit(page.get_by_text("Runs that wait"))
    press(page, "Approve")
    press(page, "Menu")
    go_to(page, "Runs")
    expect_fit(page.locator(".runs"))
    page.locator(".runs a").click()
    expect_fit(page.locator(".report"))
    page.get_by_role("button", name="Activity").first.click()
    expect_fit(page.locator(".spending"))
    rows(page, "Model call").first.click()
    expect_fit(page.get_by_text("What it saw"))

    press(page, "Close")
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    press(page, "Menu")
    press(page, "Theme: system")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_ten_thousand_events_make_a_small_page_and_the_last_can_be_opened(site, visit):
    run = site.run("Count 5000")
    page = visit(site)
    go_to(page, "Count 5000")
    expect(page.get_by_text("Diagnosis")).to_be_visible()
    expect(page.locator(".figures").first).to_contain_text(f"{run['usage']['calls']:,}")
    page.get_by_role("tree").press("End")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"#10\d\d\d.*One more\.", re.DOTALL))
    assert page.locator("*").count() < 1000

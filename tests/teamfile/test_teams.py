import re

import pytest

from teamgraph.testing import call, delegate, handoff, step
from tests.teamfile.casting import cast, echo

TOOLS = '''
def double(number: int) -> int:
    """Doubles a number."""
    return 2 * number

def halve(number: int) -> int:
    """Halves a number."""
    return number // 2

both = [double, halve]
'''


def test_supervisor_plans_for_its_members(load):
    team = load("""
        supervisor: editor
        instructions: Be brief.
        members:
          - {agent: researcher, description: Finds facts.}
          - {agent: writer, description: Writes.}
    """)
    plan = delegate(step("1", "researcher", "Find."), step("2", "writer", "Write.", needs=["1"], final=True))
    sent = cast(team, lead=plan, researcher="A fact.", writer="A report.")
    assert team.run("Go.").answer == "A report."
    assert "Be brief." in sent["lead"][0].text
    assert "Finds facts." in sent["lead"][0].text
    assert "A fact." in sent["writer"][0].text


def test_stepwise_supervisor_waits_for_approval_of_its_plan(load):
    team = load("{supervisor: s, stepwise: yes, approve_plan: true, members: [agent: a]}")
    sent = cast(team, lead=delegate(step("1", "a", "Do.", final=True)), a="Done.")
    paused = team.run("Go.")
    assert "one step at a time" in sent["lead"][0].text
    assert (paused.status, paused.pending[0].tool, sent["a"]) == ("paused", "delegate", [])


def test_network_begins_at_its_start_and_keeps_to_its_routes(load):
    team = load("""
        network: desk
        members: [agent: billing, agent: triage, agent: legal]
        start: triage
        routes: {triage: billing}
    """)
    sent = cast(team, triage=handoff("billing"), billing="Refunded.")
    assert team.run("Go.").answer == "Refunded."
    assert "legal" not in str(sent["triage"][0].tools["handoff"])


@pytest.mark.parametrize(("choice", "order"), [("C", "ABCD"), ("D", "ABD")])
def test_workflow_branches_where_the_model_chooses(load, choice, order):
    team = load("{workflow: w, stages: [agent: A, agent: B, agent: C, agent: D], branches: {B: [C, D]}}")
    sent = cast(team, A="a", B=handoff(choice), C="c", D="d")
    assert team.run("Go.").answer == "d"
    assert "".join(sent) == order


def test_workflow_with_a_parallel_stage_loops_by_a_function_up_to_its_limit(load):
    team = load(
        """
        workflow: w
        stages:
          - parallel: [agent: pro, agent: con]
          - agent: writer
          - agent: reviewer
        branches:
          reviewer: {import: "parts:verdict"}
        answer: writer
        max_rounds: 2
        """,
        "def verdict(result): return 'END' if result == 'good' else 'writer'",
    )
    sent = cast(team, pro="For.", con="Against.", writer=["First.", "Second."], reviewer=["bad", "good"])
    assert team.run("Go.").answer == "Second."
    assert "For." in sent["writer"][0].text
    assert "Against." in sent["writer"][0].text
    sent = cast(team, pro="For.", con="Against.", writer="Draft.", reviewer="bad")
    assert (team.run("Go.").status, len(sent["writer"])) == ("paused", 2)


def test_member_deep_in_nested_teams_hands_over_to_the_outermost(load):
    team = load("""
        network: company
        members:
          - supervisor: support
            members:
              - workflow: refunds
                stages:
                  - {agent: clerk, handoffs: lawyer}
          - agent: lawyer
    """)
    cast(team, lead=delegate(step("1", "refunds", "Do.", final=True)), clerk=handoff("lawyer"), lawyer="Settled.")
    assert team.run("Go.").answer == "Settled."


def test_share_is_set_for_a_team_and_overridden_by_a_member(load):
    team = load(
        """
        workflow: w
        share: full
        stages:
          - {agent: first, tools: ["parts:double"]}
          - parallel:
              - agent: curious
              - {agent: plain, share: results}
              - {agent: custom, share: {import: "parts:shout"}}
        """,
        TOOLS + "def shout(work): return work.result.upper()",
    )
    sent = cast(team, first=[call("double", number=617), "Doubled."], curious="1", plain="2", custom="3")
    team.run("Go.")
    assert "1234" in sent["curious"][0].text
    assert "1234" not in sent["plain"][0].text
    assert "Doubled." in sent["plain"][0].text
    assert "DOUBLED." in sent["custom"][0].text


def test_approved_tool_runs_in_a_team_loaded_afresh(load, tmp_path):
    text, store = "{agent: a, tools: ['parts.py:both'], approve: halve}", tmp_path / "runs.db"
    team = load(text, TOOLS)
    sent = cast(team, a=call("halve", number=8))
    paused = team.run("Go.", store=store)
    assert list(sent["a"][0].tools) == ["double", "halve"]
    team = load(text, TOOLS)
    cast(team, a=echo)
    assert team.resume(paused.id, paused.pending[0].approve(), store=store).answer == "4"


def test_subagents_are_tools_with_a_task_or_typed_arguments(load):
    team = load("""
        agent: main
        tools:
          - agent: root
            description: Takes square roots.
            input: {number: float}
            output: {value: float}
          - workflow: poetry
            stages: [agent: poet]
    """)
    calls = [call("root", number=9), call("poetry", task="Rhyme.")]
    sent = cast(team, main=[calls, "Both."], root='{"value": 3}', poet="A verse.")
    assert team.run("Go.").answer == "Both."
    assert sent["main"][0].tools["root"]["parameters"]["properties"] == {"number": {"type": "number"}}
    assert [each.text.replace(" ", "") for each in sent["main"][1].messages[-2:]] == ['{"value":3.0}', "Averse."]


def test_subagent_with_a_chinese_name_is_approved_by_that_name(load):
    team = load("{agent: main, tools: [agent: 出纳], approve: [出纳]}")
    cast(team, main=[lambda request: call(next(iter(request.tools)), task="付款"), echo], 出纳="已付")
    paused = team.run("Go.")
    assert team.resume(paused.id, paused.pending[0].approve()).answer == "已付"


def test_output_and_state_come_from_import_paths(load):
    team = load(
        """
        workflow: w
        state: parts:Notes
        output: parts.py:Verdict
        stages: ["parts:note", agent: judge]
        """,
        """
        import operator
        from typing import Annotated, TypedDict
        from langgraph.types import Command
        from pydantic import BaseModel

        class Notes(TypedDict):
            notes: Annotated[list[str], operator.add]

        class Verdict(BaseModel):
            score: int

        def note(task):
            return Command(update={"notes": [task]})
        """,
    )
    cast(team, judge='{"score": 7}')
    result = team.run("Go.", state={"notes": ["given"]})
    assert (type(result.output).__name__, result.output.score) == ("Verdict", 7)
    assert result.state == {"notes": ["given", "Go."]}


def test_output_is_declared_without_code(load):
    team = load("""
        agent: judge
        output:
          verdict: {choices: [yes, no], description: Whether it holds.}
          code: {default: 007}
          note: {default: null}
          points: {type: list, fields: {text: str, weight: {type: float, default: 1}}}
    """)
    sent = cast(team, judge=['{"verdict": "maybe", "points": []}', '{"verdict": "no", "points": [{"text": "x"}]}'])
    output = team.run("Go.").output
    assert output.model_dump() == {"verdict": "no", "code": "007", "note": None, "points": [{"text": "x", "weight": 1}]}
    assert "Whether it holds." in str(sent["judge"][0].tools)


def test_declared_state_joins_parallel_updates_with_its_reducers(load):
    team = load(
        """
        workflow: w
        state:
          notes: {type: "list[str]", reducer: append}
          total: {type: int, default: 10, reducer: add}
          best: {type: int, default: 0, reducer: max}
          seen: {type: dict, default: {start: 1}, reducer: merge}
        stages:
          - parallel: [{import: "parts:one"}, {import: "parts:two"}]
        """,
        """
        from langgraph.types import Command
        def one(): return Command(update={"notes": "a", "total": 1, "best": 5, "seen": {"one": 1}})
        def two(): return Command(update={"notes": ["b"], "total": 2, "best": 3, "seen": {"two": 2}})
        """,
    )
    seen = {"start": 1, "one": 1, "two": 2}
    assert team.run("Go.").state == {"notes": ["a", "b"], "total": 13, "best": 5, "seen": seen}


def test_a_members_own_state_is_hidden_from_the_others(load):
    team = load(
        """
        workflow: w
        state: {topic: {default: tides}}
        stages:
          - {import: "parts:keys", name: keeper, state: {pin: {default: "1234"}}}
          - {import: "parts:keys", name: other}
        """,
        "def keys(results, state): return ' | '.join([*(each.result for each in results), ' '.join(sorted(state))])",
    )
    assert team.run("Go.").answer == "pin topic | topic"


def test_documents_beside_the_file_are_searched_and_cited(load, write, monkeypatch, tmp_path_factory):
    write("手册/leave.md", "# Leave\n\nStaff get 27 days of leave.")
    team = load("{agent: a, tools: [{documents: 手册, name: look_up}]}")
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    cast(team, a=[call("look_up", query="leave"), lambda r: "27 days " + re.search(r"\[\w+\]", r.last.text)[0]])
    assert [source.path for source in team.run("How long?").sources] == ["leave.md"]


def test_documents_that_cannot_be_read_are_named_in_a_warning(load, write, caplog):
    write("docs/leave.md", "Staff get 27 days of leave.")
    write("docs/broken.pdf", "Not a PDF.")
    cast(team := load("agent: a\ntools:\n  - documents: docs"), a="Fine.")
    assert team.run("Go.").answer == "Fine."
    assert "team.yaml, line 3: Skipped broken.pdf" in caplog.text


def test_web_gives_the_web_tools(load):
    team = load("{agent: a, tools: [web], approve: [search_web, read_page]}")
    sent = cast(team, a="No need.")
    team.run("Go.")
    assert list(sent["a"][0].tools) == ["search_web", "read_page"]


def test_models_instructions_middleware_agents_and_graphs_are_imported(load):
    team = load(
        """
        workflow: w
        stages:
          - parts:coded
          - agent: a
            model: {import: "parts:model"}
            instructions: {import: "parts:instructions"}
            middleware: ["parts:private"]
          - {import: "parts:graph", convert_input: "parts:to_state", convert_output: "parts:from_state"}
        """,
        """
        from typing import TypedDict
        from langchain.agents.middleware import PIIMiddleware
        from langgraph.graph import StateGraph
        from teamgraph import Agent
        from teamgraph.testing import ScriptedModel

        coded = Agent("coded", model=ScriptedModel(["Write to ann@example.com"]))
        model = ScriptedModel(lambda request: request.text)
        private = PIIMiddleware("email")
        def instructions(state): return "From code."

        class Text(TypedDict):
            text: str

        builder = StateGraph(Text).add_node("up", lambda state: {"text": state["text"].upper()})
        graph = builder.set_entry_point("up").compile()
        def to_state(results): return {"text": results[-1].result}
        def from_state(state): return state["text"]
        """,
    )
    answer = team.run("Go.").answer
    assert answer.startswith("FROM CODE.")
    assert "WRITE TO [REDACTED_EMAIL]" in answer


def test_slow_tool_is_given_up_after_its_timeout(load):
    team = load(
        "{agent: a, tools: ['parts:hang'], tool_timeout: 0.01}",
        "import asyncio\nasync def hang(): await asyncio.Event().wait()",
    )
    cast(team, a=[call("hang"), echo])
    assert "No result within 0.01 seconds" in team.run("Go.").answer

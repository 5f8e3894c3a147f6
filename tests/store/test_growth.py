from itertools import islice

from benchmarks.storage import conversation, tool_calls


def test_a_conversation_grows_in_proportion_to_its_turns(tmp_path):
    sizes = [measure.bytes for measure in islice(conversation(tmp_path), 40)]
    assert sizes[39] <= 40 * 25_000_000 / 500
    assert sizes[39] - sizes[19] <= 1.25 * sizes[19]


def test_a_run_grows_in_proportion_to_its_tool_calls(tmp_path):
    few, many = (tool_calls(tmp_path / str(calls), calls).bytes for calls in (10, 40))
    assert many <= 5 * few

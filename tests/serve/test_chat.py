import openai
import pytest

from tests.serve.servers import TOKEN, unique


@pytest.fixture
def client(office):
    with openai.OpenAI(base_url=f"{office.url}/v1", api_key=TOKEN) as client:
        yield client


@pytest.fixture(params=["whole", "streamed"])
def chat(client, request):
    """Sends a message after a history, as a chat program does, and adds both it and the reply to that history."""
    user = unique()

    def send(history, text):
        messages = [*history, {"role": "user", "content": text}]
        reply = client.chat.completions.create(
            model="office", messages=messages, user=user, stream=request.param == "streamed"
        )
        if request.param == "streamed":
            chunks = list(reply)
            content, reply = "".join(chunk.choices[0].delta.content or "" for chunk in chunks), chunks[-1]
        else:
            content = reply.choices[0].message.content
        history[:] = [*messages, {"role": "assistant", "content": content}]
        return reply.teamgraph | {"content": content}

    return send


def test_the_team_is_the_one_model(client):
    assert [model.id for model in client.models.list()] == [client.models.retrieve("teamgraph").id] == ["office"]


def test_a_completion_has_the_answer_and_the_whole_runs_usage(client, office):
    reply = client.chat.completions.create(model="office", messages=[{"role": "user", "content": "Say 你好"}])
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == ("你好", "stop")
    usage = office.read(reply.teamgraph["id"])["usage"]
    assert reply.usage.total_tokens == usage["input_tokens"] + usage["output_tokens"] > 0


def test_only_the_answer_is_streamed(client):
    messages = [{"role": "user", "content": [{"type": "text", "text": "Say one two three"}]}]
    with client.chat.completions.stream(
        model="office", messages=messages, stream_options={"include_usage": True}
    ) as stream:
        reply = stream.get_final_completion()
    assert reply.choices[0].message.content == "one two three"
    assert reply.usage.completion_tokens > 0


def test_a_resent_history_goes_on_in_its_thread_and_is_seen_once(chat):
    history = []
    replies = [chat(history, text) for text in ("Say one", "Say two", "Recall")]
    assert replies[-1]["content"] == "Say one | one | Say two | two"
    assert len({reply["thread"] for reply in replies}) == 1


def test_an_edited_history_gets_a_thread_of_its_own(chat):
    history = []
    first = chat(history, "Say one")
    chat(history, "Say two")
    edited = chat(history[:2], "Recall")
    assert edited["content"] == "Say one | one"
    assert edited["thread"] != first["thread"]
    assert chat(history, "Recall")["thread"] == first["thread"]


def test_a_history_from_elsewhere_is_seen_in_later_turns_too(chat):
    history = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": {"name": "wave"}}]},
        {"role": "tool", "tool_call_id": "1", "content": "Waved."},
        {"role": "assistant", "content": "Hi"},
    ]
    first, second = chat(history, "Say one"), chat(history, "Recall")
    assert second["content"].endswith("Be brief.\n\nHello | Hi | Say one | one")
    assert first["thread"] == second["thread"]


def test_no_message_decides_an_approval_and_the_chat_goes_on_once_a_person_has(chat, office):
    bill, history = unique(), []
    paused = chat(history, f"Pay {bill}")
    assert f"POST {office.url}/api/runs/{paused['id']}/resume" in paused["content"]
    for text in ("approve", f'{{"id": "{paused["pending"][0]["id"]}", "kind": "approve"}}', "continue"):
        assert chat(history, text) == paused
    assert office.deeds(bill) == []
    office.decide(paused["id"], paused["pending"][0])
    assert chat(history, "Continue.")["content"] == "Paid 900."
    later = chat(history, "Recall")
    assert (later["thread"], office.deeds(bill)) == (paused["thread"], ["paid 900"])


def test_a_failed_run_is_an_error_that_the_client_does_not_repeat(chat, office):
    mended, history = unique(), []
    thread = chat(history, "Say one")["thread"]
    with pytest.raises(openai.APIError, match="The model is down") as raised:
        chat(history, f"Fail {mended}")
    assert raised.value.code == "run_failed"
    assert [run["task"] for run in office.runs()].count(f"Fail {mended}") == 1
    office.release(mended)
    assert chat(history, f"Fail {mended}")["thread"] == thread


def picture(url):
    parts = [{"type": "text", "text": "Say seen"}, {"type": "image_url", "image_url": {"url": url}}]
    return [{"role": "user", "content": parts}]


def test_a_picture_that_is_sent_along_reaches_the_team(client, office):
    run = client.chat.completions.create(model="office", messages=picture("data:image/png;base64,AAAA")).teamgraph
    assert "image" in str(office.get(f"/api/runs/{run['id']}/calls/3").json()["messages"][-1])


@pytest.mark.parametrize(
    ("wrong", "error"),
    [
        ({"model": "local:other.gguf"}, openai.NotFoundError),
        ({"messages": []}, openai.BadRequestError),
        ({"messages": [{"role": "assistant", "content": "Hi"}]}, openai.BadRequestError),
        ({"messages": [{"role": "user", "content": ""}]}, openai.BadRequestError),
        ({"messages": picture("picture.png")}, openai.BadRequestError),
        ({"n": 2}, openai.BadRequestError),
        ({"tool_choice": "required"}, openai.BadRequestError),
        ({"response_format": {"type": "json_object"}}, openai.BadRequestError),
        ({"extra_headers": {"Authorization": "Bearer wrong"}}, openai.AuthenticationError),
    ],
)
def test_errors_have_the_shape_that_the_client_reads(client, wrong, error):
    with pytest.raises(error) as raised:
        client.chat.completions.create(**{"model": "office", "messages": [{"role": "user", "content": "Hi"}]} | wrong)
    assert raised.value.body.keys() == {"message", "type", "param", "code"}

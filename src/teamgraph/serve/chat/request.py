"""A chat request, and the conversation in it."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from teamgraph.runs.conversation import Said, sendable, user_turn
from teamgraph.serve.refusals import Refusal


class Text(BaseModel):
    type: Literal["text"]
    text: str


class Picture(BaseModel):
    # Only pictures that are sent along: a model's client may fetch an address, or read a path.
    url: Annotated[str, Field(pattern=r"^data:image/")]


class Image(BaseModel):
    type: Literal["image_url"]
    image_url: Picture


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: list[Annotated[Text | Image, Field(discriminator="type")]] | str | None = None

    @property
    def text(self) -> str:
        parts = self.content if isinstance(self.content, list) else [Text(type="text", text=self.content or "")]
        return sendable("\n".join(part.text for part in parts if isinstance(part, Text)))

    def said(self) -> Said:
        if self.role == "assistant":
            return {"role": "assistant", "content": self.text.strip()}
        parts = self.content if isinstance(self.content, list) else ()
        return user_turn(self.text, [part.model_dump() for part in parts if isinstance(part, Image)])


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    """Other fields, such as `temperature` and `tools`, are ignored: the team has its own models and tools."""

    model: str
    messages: Annotated[list[Message], Field(min_length=1)]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    user: str | None = None
    n: Literal[1] | None = None
    tool_choice: Literal["auto", "none"] | None = None
    response_format: dict[str, Any] | None = None

    def instructions(self) -> list[Said]:
        """They come from the client, so they count as the user's words, and never replace the team's own."""
        text = "\n\n".join(each.text for each in self.messages if each.role in ("system", "developer")).strip()
        return [user_turn(f"For this whole conversation:\n{text}")] if text else []

    def conversation(self) -> list[Said]:
        """It ends with the user's new message. Another model's tool calls are left out."""
        said = [each.said() for each in self.messages if each.role in ("user", "assistant")]
        last = [each.role for each in self.messages if each.role not in ("system", "developer")][-1:]
        if last != ["user"]:
            raise Refusal(400, "The last message must be the user's.", param="messages")
        return [*(each for each in said[:-1] if each["content"]), said[-1]]

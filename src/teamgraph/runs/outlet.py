"""The way from a member's words to the user's stream."""

from collections.abc import Callable

from teamgraph.errors import ModelError


class Outlet:
    """Holds text back until it is opened, which happens once the text is sure to be part of the answer."""

    def __init__(self, sink: Callable[[str], None] | None = None) -> None:
        self._sink = sink
        self._text = ""
        self._sent = 0

    @property
    def used(self) -> bool:
        """Whether text has left, and so cannot be taken back."""
        return self._sent > 0

    def open(self, sink: Callable[[str], None]) -> None:
        self._sink = sink
        self.write("")

    def write(self, text: str) -> None:
        self._text += text
        # A blank reply is asked for again, so blanks wait for the first word.
        if self._sink and len(self._text) > self._sent and (self.used or self._text.strip()):
            self._sink(self._text[self._sent :])
            self._sent = len(self._text)

    def take_back(self, why: str) -> None:
        if self.used:
            raise ModelError(f"{why} Part of the answer had already been streamed.")
        self._text = ""

    def finish(self, whole: str) -> None:
        """Write whatever part of the result did not stream."""
        if not whole.startswith(self._text):
            self.take_back("The answer changed.")
        self.write(whole[len(self._text) :])

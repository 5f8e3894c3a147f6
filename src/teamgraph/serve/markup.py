"""An answer as HTML that can do nothing: no raw HTML, no images, and links only to the web."""

from markdown_it import MarkdownIt


class _Inert(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://"))


_MARKDOWN = _Inert("js-default", {"html": False}).disable("image")


def as_html(answer: str) -> str:
    tokens = _MARKDOWN.parse(answer)
    for token in tokens:
        # The console's policy forbids inline styles, which is how a table's columns are aligned.
        if style := token.attrs.pop("style", None):
            token.attrs["align"] = str(style).removeprefix("text-align:")
        for link in (child for child in token.children or () if child.type == "link_open"):
            link.attrs |= {"rel": "noopener noreferrer nofollow", "target": "_blank"}
    return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))

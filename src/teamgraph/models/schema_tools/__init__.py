"""Tool calls for a model that has none, by constraining its reply to a JSON schema."""

from teamgraph.models.schema_tools.base import StreamingChatModel, offered
from teamgraph.models.schema_tools.model import SchemaTools

__all__ = ["SchemaTools", "StreamingChatModel", "offered"]

"""The name under which servers and workers know a team's runs."""

import hashlib
import json
from typing import Any

from teamgraph.members.member import Member


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def default_name(member: Member) -> str:
    return f"{member.name}-{digest_of(member.outline())[:8]}"

"""One scripted model for a whole team that was loaded from a file."""

import re
from collections import defaultdict

from teamgraph.testing import ScriptedModel


def cast(team, **scripts):
    """Give each agent its replies by name, and the supervisor's as `lead`. Returns what each is sent."""
    sent = defaultdict(list)

    def reply(request):
        named = re.match(r"You are (\w+)", request.messages[0].text)
        name = named[1] if named else "lead"
        sent[name].append(request)
        script = scripts[name] if isinstance(scripts[name], list) else [scripts[name]]
        chosen = script[(len(sent[name]) - 1) % len(script)]
        return chosen(request) if callable(chosen) else chosen

    team.model = ScriptedModel(reply)
    return sent


def echo(request):
    return request.last.text

"""A supervisor with a researcher and a writer, printing each decision and its reason."""

from pathlib import Path

from teamgraph import Agent, Documents, Supervisor

handbook = Documents(Path(__file__).parent / "handbook")
researcher = Agent("researcher", "Finds facts in the staff handbook.", tools=[handbook.as_tool(k=2)])
writer = Agent("writer", "Turns the researcher's findings into a short notice.")
team = Supervisor(
    [researcher, writer], instructions="First have the facts researched, then have them written up.", stepwise=True
)

if __name__ == "__main__":
    for event in team.stream("Find out how much annual leave staff get, and write a notice about it."):
        if event.kind == "plan":
            print(f"-> {event.data['steps'][0]['agent']}: {event.data['reason']}")
        elif event.kind == "deliver":
            print(f"-> finish: {event.data['reason']}")
        elif event.result:
            print(f"\n{event.result.answer}")

"""A, then B, which picks either D, or C and then D."""

from teamgraph import Agent, Workflow

team = Workflow(
    [
        Agent("drafter", "Writes a draft.", instructions="Write a first draft of two sentences."),
        Agent(
            "reviewer",
            "Reviews the draft.",
            instructions="Say in one sentence what is wrong with the draft, if anything.",
        ),
        Agent("editor", "Corrects a draft that has faults.", instructions="Rewrite the draft as the review asks."),
        Agent("publisher", "Publishes a draft that is ready.", instructions="Give the latest draft, under a title."),
    ],
    branches={"reviewer": ["editor", "publisher"]},
)

if __name__ == "__main__":
    result = team.run("Announce that the office is closed on Friday.")
    print(f"{result.trace}\n\n{result.answer}")

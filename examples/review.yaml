# yaml-language-server: $schema=../docs/team.schema.json
# teamgraph run "Should we meet less often?" --team examples/review.yaml
workflow: review
stages:
  - parallel:
      - agent: advocate
        description: Gives the two best reasons in favour.
      - agent: sceptic
        description: Gives the two best reasons against.
  - agent: writer
    description: Weighs the reasons in one paragraph, or revises it.
  - agent: reviewer
    description: Checks that the paragraph is fair to both sides.
    instructions: End the work if the paragraph is fair to both sides. Otherwise tell the writer what to change.
branches:
  reviewer: [END, writer]
max_rounds: 3
answer: writer

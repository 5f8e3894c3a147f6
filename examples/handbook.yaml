# yaml-language-server: $schema=../docs/team.schema.json
# teamgraph run "Compare our leave and travel policies." --team examples/handbook.yaml
supervisor: editor
instructions: Have the researcher find the facts, and the writer report them.
members:
  - agent: researcher
    description: Finds facts in the handbook.
    tools:
      - documents: handbook
  - agent: writer
    description: Turns findings into a short Markdown report.

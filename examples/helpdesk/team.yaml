# yaml-language-server: $schema=../../docs/team.schema.json
# teamgraph eval examples/helpdesk/cases.csv --team examples/helpdesk/team.yaml --compare
supervisor: helpdesk
instructions: Delegate to the one member that fits. As soon as the request is answered, deliver.
members:
  - agent: billing
    description: Handles invoices.
    tools: ["tools.py:find_invoice"]
  - agent: shipping
    description: Tracks parcels.
    tools: ["tools.py:track_parcel"]
  - agent: stock
    description: Knows what is in stock.
    tools: ["tools.py:check_stock"]

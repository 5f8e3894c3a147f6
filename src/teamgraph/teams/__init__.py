"""The three ways to organise members: under a supervisor, as a network, and as a workflow."""

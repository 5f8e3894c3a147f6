"""The runner, and what a run is made of. It knows graphs, not teams."""

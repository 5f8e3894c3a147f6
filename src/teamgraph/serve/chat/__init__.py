"""OpenAI's chat API, with the team as its one model."""

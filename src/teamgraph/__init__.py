"""Teams of LLM agents on LangGraph."""

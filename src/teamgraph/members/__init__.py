"""Agents, functions and graphs as members, and members as tools."""

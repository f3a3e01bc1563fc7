"""The run folder and the agent file."""

"""The ReAct agent, its prompts and its limits."""

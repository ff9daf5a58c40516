"""Deep research: a plan, parallel agents, and a report."""

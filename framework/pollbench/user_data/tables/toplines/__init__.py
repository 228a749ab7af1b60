"""Reading a user's table of toplines. Start at `polls.read_toplines`."""

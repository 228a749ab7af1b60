"""Reading a user's population file. Start at `targets.read_population`."""

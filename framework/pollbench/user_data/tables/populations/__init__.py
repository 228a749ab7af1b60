"""The targets that a user names: files and sources. Start at `several.read_targets`."""

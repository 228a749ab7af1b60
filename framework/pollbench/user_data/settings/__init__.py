"""What a user can set, defined once for keywords, the commands' options and an archive's TOML."""

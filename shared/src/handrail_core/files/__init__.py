"""Users' files behind the jail: walking, globs, ignore rules and text. Needs the `files` extra."""

"""The guards: the path jail, the network policy and Landlock."""

"""Places and areas of the United States, looked up by name without the network."""

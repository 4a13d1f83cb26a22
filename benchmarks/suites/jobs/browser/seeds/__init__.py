"""Scripts that run inside an app's own environment, to set it up and fill it with made-up data."""

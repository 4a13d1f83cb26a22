"""The connection to GitHub: where its API is, how to sign in, and how to send requests."""

"""What a user does in a tab, and the wait until the page has finished reacting."""

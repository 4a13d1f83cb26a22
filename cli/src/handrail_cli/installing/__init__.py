"""What `install` and `bundle` do before a host ever starts a server."""

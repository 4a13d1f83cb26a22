"""A small host: a model, some servers, and the loop between them."""

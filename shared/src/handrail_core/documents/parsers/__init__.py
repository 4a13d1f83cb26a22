"""One module for each format, with `parse` and `picture`. Only the worker imports them."""

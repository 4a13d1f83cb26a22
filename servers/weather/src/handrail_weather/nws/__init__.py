"""The National Weather Service (NWS): its API, its responses, and how to read them."""

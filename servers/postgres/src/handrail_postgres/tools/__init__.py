"""All that the model sees: tools, resources and prompts. Each module has a `register` function."""

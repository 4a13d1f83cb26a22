"""The boundary between the browser and the network."""

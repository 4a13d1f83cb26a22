"""The boundary between the browser and the network: the policy, and what enforces it."""

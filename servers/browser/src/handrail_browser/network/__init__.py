"""The boundary between the browser and the network: the policy, and the proxy that enforces it."""

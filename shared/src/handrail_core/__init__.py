"""The sandbox, the error mapping and the transports that Handrail's servers share."""

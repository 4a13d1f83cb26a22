"""What the tools can ask of a database: queries, schemas, plans and health checks."""

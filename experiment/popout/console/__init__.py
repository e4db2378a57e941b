"""The operator's page. It runs in its own process, and knows a session only by its record."""

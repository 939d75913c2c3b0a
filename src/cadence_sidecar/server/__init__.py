"""`cadence serve`: JSON-RPC on stdio, for the editor."""

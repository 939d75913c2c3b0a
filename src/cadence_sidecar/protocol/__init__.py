"""The wire protocol, defined once. The TypeScript types are generated from these models."""

"""The commands for terminals and scripts."""

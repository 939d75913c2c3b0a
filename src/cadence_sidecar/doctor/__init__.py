"""Checks that return findings. A finding names files and variables, never their values."""

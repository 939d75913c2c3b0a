"""The transcripts that the CLI keeps on disk."""

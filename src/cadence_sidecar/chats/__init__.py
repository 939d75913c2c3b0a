"""The life of a chat: its messages, its process, its permissions and what it shows."""

"""The command framework: the parser, senders, permissions and `confirm`."""

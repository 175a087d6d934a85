"""What a command is: its parser, its sender, who may run it, and `confirm`."""

"""The console and its prompt, the wrapped server's process, and the shell's channel."""

"""What the assistant knows: the admin's notes, and the server's own files."""

"""AI and the store for datapacks, through command storage.

The library pack (`pack/`) queues each request in the world, where it stays until its callback has
run. `dispatcher` polls that queue through `mailbox`, and has `asking` or `storing` answer it.
"""

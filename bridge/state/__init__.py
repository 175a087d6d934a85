"""What the bridge keeps for itself: the state database, the error log and the audit log."""

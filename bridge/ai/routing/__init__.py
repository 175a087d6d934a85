"""Decides when a request runs and which model gets it: the queue, failover and model health."""

"""AI requests: the queue, the choice of model, limits, provider calls and their meaning."""

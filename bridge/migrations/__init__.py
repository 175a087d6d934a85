"""Upgrades what an earlier version of the bridge stored. Each step is safe to repeat after a kill.

- `store_location` moves a store that was kept outside the world in use, before the store opens.
- `usage_counts` moves format 1's request counts into the ledger, once.

`tests/upgrade/` has a server folder in each format, which every version must open.
"""

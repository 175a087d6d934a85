"""Works out what goes into an item, and what can be made from an inventory.

While the catalog is built, `gathering`, `efforts` and `usual_ways` choose how each thing is usually
got, and `rules` reduces each recipe to numbers.

For a plan, start reading at `search`. There `means` says which recipes a player would accept, and
`reach` finds those that the inventory leads to. `breakdown` follows the usual ways, with
`workbench` making what it can from the inventory. If something is still missing, `exact` searches
for any way to do without it. `jobs` puts the result in order, and `plan` sums it up.
"""

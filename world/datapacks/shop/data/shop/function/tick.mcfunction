execute as @a[scores={shop.buy=1..}] run function shop:order
scoreboard players enable @a shop.buy

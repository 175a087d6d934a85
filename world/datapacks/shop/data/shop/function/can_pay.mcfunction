execute store result score @s shop.emeralds run clear @s minecraft:emerald 0
execute if score @s shop.emeralds matches 5.. run return 1
tellraw @s "<Shop> A diamond costs 5 emeralds."
return fail

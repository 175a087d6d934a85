execute if data storage aidbwapi:io response{error:"OUT_OF_RANGE"} run return run tellraw @s "<Shop> Sold out."
execute if data storage aidbwapi:io response{error:"PLAYER_LEFT",done:true} run return run function shop:put_back
execute if data storage aidbwapi:io response.error run return run function aidbwapi:show

# They pay only now, in the same tick as they get it.
execute unless function shop:can_pay run return run function shop:put_back
clear @s minecraft:emerald 5
give @s minecraft:diamond
tellraw @s "<Shop> Thank you!"

scoreboard players set @s shop.buy 0
execute unless function shop:can_pay run return fail

# One step takes a diamond out of the stock, or finds that there is none.
data modify storage aidbwapi:io request set value {category:"shop",key:"diamonds",amount:-1,min:0,callback:"shop:sell"}
function aidbwapi:add

scoreboard objectives add shop.buy trigger
scoreboard objectives add shop.emeralds dummy
data modify storage aidbwapi:io request set value {category:"shop"}
function aidbwapi:register

# Only the first time. To restock: dbwapi db set pack.shop global diamonds 10
data modify storage aidbwapi:io request set value {category:"shop",key:"diamonds",value:3,if_missing:true}
function aidbwapi:set

data modify storage aidbwapi:io request set value {category:"shop",key:"diamonds"}
function aidbwapi:add

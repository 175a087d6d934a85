# Succeeds from 1.21.5, which brought mixed lists, escapes in strings and NBT text components.
data modify storage aidbwapi:bridge probe set value [0]
return run data modify storage aidbwapi:bridge probe append value "mixed"

# Run this where the villager should stand: /function talking_villager:summon
summon minecraft:villager ~ ~ ~ {NoAI:true,Invulnerable:true}

# An invisible box round the villager notes who clicks it, in the same way on every version.
summon minecraft:interaction ~ ~ ~ {Tags:["talking_villager"],width:1.0f,height:2.1f}

// Runs a KubeJS script on Rhino through one reload and many ticks, and prints each file operation.
//
//   rhino -version 200 export_on_rhino.js SCRIPT [FAULT]
//
// The server has 1,200 recipes, of which one cannot be encoded. FAULT is "class" or "disk".
var fault = arguments[1]
var tick = 0
var report = (what, detail) => print(JSON.stringify([tick, what, detail]))

var recipes = new java.util.ArrayList()
for (var number = 0; number < 1200; number++) {
  recipes.add((n => ({ getOrCreateId: () => new java.lang.String('tea:r' + n), getRecipe: () => n }))(number))
}
function encode (ops, n) {
  if (n === 7) java.lang.Integer.parseInt('This throws a Java exception.')
  var json = { type: 'crafting_shapeless', ingredients: [{ item: 'feather' }], result: { id: 'tea:item_' + n } }
  if (n === 1199) json.result.id = 'tea:kettle'
  return { getOrThrow: () => new java.lang.StringBuilder(JSON.stringify(json)) }
}
var server = {
  getRecipeManager: () => ({ getRecipes: () => recipes }),
  registryAccess: () => ({ createSerializationContext: ops => ops })
}

var classes = {
  'java.util.ArrayList': java.util.ArrayList,
  'com.mojang.serialization.JsonOps': { INSTANCE: {} },
  'net.minecraft.world.item.crafting.Recipe': { CODEC: { encodeStart: encode } }
}
var Java = { loadClass: name => fault === 'class' ? java.lang.Class.forName('denied') : classes[name] }
var JsonIO = {
  parseRaw: text => JSON.parse(text),
  write: (path, json) => {
    if (fault === 'disk' && json) throw new java.io.IOException('No space left on device')
    report(path, json)
  }
}
var console = { warn: line => report('warning', String(line)) }
var listeners = {}
var NativeEvents = { onEvent: () => {} }
var ServerEvents = {
  commandRegistry: () => {},
  afterRecipes: listener => { listeners.afterRecipes = listener },
  tick: listener => { listeners.tick = listener }
}

load(arguments[0])
listeners.afterRecipes({})
for (tick = 1; tick < 2000; tick++) listeners.tick({ server: server })

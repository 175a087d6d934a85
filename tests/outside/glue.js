// A game port for the stand-in, which has none. Each line of output is what a player did, and
// each line of input a component for a player, both as JSON.
//
//   node glue.js PORT VERSION
const readline = require('readline')
const protocol = require('minecraft-protocol')
const nbt = require('prismarine-nbt')

const [port, version] = process.argv.slice(2)
const data = require('minecraft-data')(version)
const players = new Map()

const report = (...event) => console.log(JSON.stringify(event))

// A server sends a component as NBT, where a list holds one type: so text becomes {text}.
function asNbt (value) {
  if (typeof value === 'string') return nbt.string(value)
  if (typeof value === 'boolean') return nbt.byte(Number(value))
  if (Array.isArray(value)) return nbt.list(nbt.comp(value.map(part => asComponent(part).value)))
  return nbt.comp(Object.fromEntries(Object.entries(value).map(([k, v]) => [k, asNbt(v)])))
}

function asComponent (value) {
  if (typeof value === 'string') return asNbt({ text: value })
  if (!Array.isArray(value)) return asNbt(value)
  const [first, ...extra] = value
  return nbt.comp({ ...asComponent(first).value, extra: asNbt(extra) })
}

const server = protocol.createServer({
  host: '127.0.0.1', port: Number(port), version, 'online-mode': false
})
server.on('listening', () => report('listening'))
server.on('playerJoin', client => {
  players.set(client.username, client)
  report('join', client.username)
  client.on('chat_message', ({ message }) => report('chat', client.username, message))
  client.on('end', () => report('leave', client.username))
  client.write('login', { ...data.loginPacket, entityId: client.id, enforcesSecureChat: false })
  client.write('update_health', { health: 20, food: 20, foodSaturation: 5 }) // Makes it spawn.
})

readline.createInterface({ input: process.stdin })
  .on('line', line => {
    const [name, component] = JSON.parse(line)
    players.get(name).write('system_chat', { content: asComponent(component), isActionBar: false })
  })
  .on('close', () => process.exit())

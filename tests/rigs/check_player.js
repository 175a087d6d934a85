// A mineflayer player who joins a server on this machine, types one line, and prints the first
// message that holds the awaited text, as prismarine-chat renders it.
//
//   node check_player.js PORT VERSION LINE AWAITED
const mineflayer = require('mineflayer')

const UNKNOWN_VERSION = 3
const SECONDS = 30

const [port, wanted, line, awaited] = process.argv.slice(2)

function quit (status, text) {
  process.stdout.write(`${text}\n`, () => process.exit(status))
}

function play (version) {
  const bot = mineflayer.createBot({
    host: '127.0.0.1', port: Number(port), version, username: 'Checker', auth: 'offline'
  })
  const seen = []
  bot.once('spawn', () => bot.chat(line))
  bot.on('message', (message, place) => {
    const text = message.toString()
    seen.push(text)
    if (place === 'system' && text.includes(awaited)) {
      quit(0, JSON.stringify({ text, coded: message.toMotd() }))
    }
  })
  bot.on('kicked', reason => quit(1, `The player was kicked: ${JSON.stringify(reason)}`))
  bot.on('error', error => quit(1, `The player failed: ${error.message}`))
  bot.on('end', reason => quit(1, `The player was disconnected: ${reason}`))
  setTimeout(() => quit(1, `No answer came. The player saw ${JSON.stringify(seen)}`), SECONDS * 1000)
}

// Releases that share a protocol are one to mineflayer, which lists only one of them.
const releases = require('minecraft-data').postNettyVersionsByProtocolVersion.pc
const version = mineflayer.testedVersions.find(tested =>
  Object.values(releases).some(same =>
    [tested, wanted].every(name => same.some(release => release.minecraftVersion === name))))

if (version) play(version)
else quit(UNKNOWN_VERSION, `mineflayer plays up to ${mineflayer.latestSupportedVersion}, and not ${wanted}`)

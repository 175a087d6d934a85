// Has two turns through the gateway with the Vercel AI SDK's defaults, and prints the answers.
// The first turn may call a tool.
//
//   node on_vercel.js URL TOKEN generateText|streamText
const ai = require('ai')
const { createOpenAI } = require('@ai-sdk/openai')

const [baseURL, apiKey, method] = process.argv.slice(2)
const model = createOpenAI({ baseURL, apiKey })('auto')
const sky = ai.tool({ inputSchema: ai.jsonSchema({ type: 'object' }), execute: async () => 'wet' })

async function main () {
  const messages = []
  for (const content of ['Sky?', 'Sure?']) {
    messages.push({ role: 'user', content })
    const result = await ai[method]({ model, messages, tools: { sky }, stopWhen: ai.stepCountIs(3), maxRetries: 0 })
    console.log(await result.text)
    messages.push(...await result.responseMessages)
  }
}

main()

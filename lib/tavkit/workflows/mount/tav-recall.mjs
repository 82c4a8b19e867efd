// tavkit's plugin for dsh. `tav dsh install` puts it here, and `tav dsh uninstall` removes it.
//
// It adds what `tav hook` recalls to each prompt, and tells `tav mcp` which folder a tool call
// comes from. It imports nothing of dsh's, so one file serves every version.
import { execFile } from 'node:child_process'
import { randomUUID } from 'node:crypto'

export const name = 'tav-recall'

const TOOL_PREFIX = 'mcp__tav__'

export function apply(ctx, config) {
  ctx.on('agent/pre-step', async ({ agent, messages, signal }, next) => {
    const step = await next()
    const { id, cwd, origin, version } = agent.session.header
    const prompt = humanText(messages)
    if (step.kind !== 'enter' || !prompt || !cwd || origin === 'subagent') return step
    try {
      const text = await recall(config, { session_id: id, cwd, prompt }, signal)
      if (!text) return step
      // This source keeps the message out of memory: only a human's has the kind "user".
      const source = version >= 4 ? { kind: name } : { kind: 'plugin', plugin: name }
      const message = { id: randomUUID(), role: 'user', source, content: [{ type: 'text', text }] }
      return { ...step, messages: [...step.messages, message] }
    } catch (error) {
      if (!signal?.aborted) ctx.logger.warn(`${name}: nothing was recalled: ${error.message}`)
      return step
    }
  })

  // Only the server sees the addition: it is made after the call is logged and approved.
  ctx.on('tools/execute', async (call, next) => {
    if (!call.name.startsWith(TOOL_PREFIX)) return next()
    const written = call.arguments
    const given = typeof written === 'object' ? written : {}
    const _session = { cwd: call.agent?.session.header.cwd ?? null, ticket: config.ticket }
    call.arguments = { ...given, _session }
    try {
      return await next()
    } finally {
      call.arguments = written
    }
  })
}

function humanText(messages) {
  return messages
    .filter(message => message.source.kind === 'user')
    .flatMap(message => message.content)
    .filter(block => block.type === 'text')
    .map(block => block.text)
    .join('\n')
    .trim()
}

async function recall({ command, args = [], env = {}, timeoutMs = 10_000 }, event, signal) {
  const options = { env: { ...process.env, ...env }, timeout: timeoutMs, killSignal: 'SIGKILL', signal }
  const output = await new Promise((resolve, reject) => {
    const child = execFile(command, args, options, (error, out) => (error ? reject(error) : resolve(out)))
    child.stdin.on('error', () => {}) // A command that ends unread is reported by the callback.
    child.stdin.end(JSON.stringify({ hook_event_name: 'UserPromptSubmit', ...event }))
  })
  return output.trim() && JSON.parse(output).hookSpecificOutput.additionalContext
}

// Loregate's plugin for OpenCode. It passes each event to `lore hook`, and the answer to the model.
import { execFile } from "node:child_process"
import { readFile } from "node:fs/promises"

// `lore install` fills this in: the wiki's launcher, the file of rules, and each event's options.
const SETUP = {}
const TOAST = { variant: "info", duration: 15_000 }

// Resolves to a hook's output, which is empty if it fails in any way.
function runHook(event, payload) {
  const words = ["hook", event, "--agent", "opencode"]
  return new Promise((resolve) => {
    const { timeout } = SETUP.events[event]
    const child = execFile(SETUP.launcher, words, { timeout }, (_, output) => resolve(output))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
    .then(JSON.parse)
    .catch(() => ({}))
}

// Resolves to the rules that a system prompt lacks. It has them already if it holds CLAUDE.md.
async function missingRules(system) {
  const text = await readFile(SETUP.rules, "utf8").catch(() => "")
  const isMissing = (line) => !line.startsWith("<") && !system.some((part) => part.includes(line))
  const rules = text.split(/\r?\n/).filter(isMissing)
  return rules.length ? ["The user's standing rules:", ...rules].join("\n") : ""
}

export const Lore = async ({ client, directory }) => {
  const sessions = new Map() // by id: { ids, opening, reply }
  let turnEnded = Promise.resolve()

  // Both are async, so that the caller can catch every failure: none may stop the session.
  const toast = async (message) => client.tui.showToast({ body: { message, ...TOAST } })
  const parentOf = async (id) => (await client.session.get({ path: { id } })).data.parentID

  // Tells the hook of an event, shows its notices, and resolves to its context for the model.
  async function send(event, session, fields = {}) {
    const output = await runHook(event, { ...session.ids, cwd: directory, ...fields })
    if (output.systemMessage) toast(output.systemMessage).catch(() => {})
    return output.hookSpecificOutput?.additionalContext ?? ""
  }

  // A resumed session has no event of its own, so each one starts with its first prompt here.
  async function start(id) {
    const parent = await parentOf(id).catch(() => "") // a subagent is a session within another
    const top = sessions.get(parent)?.ids.session_id ?? parent
    const session = { ids: parent ? { session_id: top, agent_id: id } : { session_id: id } }
    const event = parent ? "SubagentStart" : "SessionStart"
    session.opening = await send(event, session, { source: "startup" })
    sessions.set(id, session)
    return session
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const session = sessions.get(sessionID) ?? (await start(sessionID))
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (!typed.length) return
      session.reply = ""
      const prompt = typed.map((part) => part.text).join("\n")
      const text = await send("UserPromptSubmit", session, { prompt })
      if (!text) return
      const id = `${parts.at(-1).id}-lore`
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },

    // The system prompt is built anew for each request.
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const additions = [await missingRules(system), await sessions.get(sessionID)?.opening]
      // They join the last part, since some models take only one system message.
      system.push([system.pop(), ...additions].filter(Boolean).join("\n\n"))
    },

    "shell.env": async ({ sessionID }, { env }) => {
      if (sessions.has(sessionID)) env.LORE_SESSION = sessions.get(sessionID).ids.session_id
    },

    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      if (!sessions.has(sessionID) || !tool.match(SETUP.events.PostToolUse.matcher)) return
      const text = await send("PostToolUse", sessions.get(sessionID), {
        tool_name: tool,
        tool_input: args,
        tool_response: result.output,
        exit_code: result.metadata?.exit,
      })
      if (text) result.output += `\n\n${text}`
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      if (sessions.has(sessionID)) sessions.get(sessionID).reply = text
    },

    event: async ({ event }) => {
      const session = sessions.get(event.properties?.sessionID)
      if (!session || session.ids.agent_id) return
      if (event.type === "session.compacted") {
        session.opening = send("SessionStart", session, { source: "compact" })
      } else if (event.type === "session.idle") {
        turnEnded = send("Stop", session, { last_assistant_message: session.reply })
      }
    },

    dispose: async () => {
      await turnEnded
      const own = [...sessions.values()].filter((session) => !session.ids.agent_id)
      await Promise.all(own.map((session) => send("SessionEnd", session)))
    },
  }
}

// The interfaces that need a grant. Without it, each call throws a `HostError` with the code `not_granted`.

import hostAgents from "wakehost:host/agents@0.1.0";
import hostConnectors from "wakehost:host/connectors@0.1.0";
import hostTranscripts from "wakehost:host/transcripts@0.1.0";
import { ask, json, maybeText, stage, text } from "./boundary.ts";

const user = (id: string) => text(id, "userId");
const session = (id: string) => text(id, "sessionId");

/** The app's own, private agent sessions. Nothing here waits for a model: runs report through `agent.*` notices. */
export const agents = {
  /** Gives the new session's id. Its agent is fixed for its life. */
  create({ userId, agent, model }: { userId: string; agent?: string; model?: string }): string {
    return stage(() => hostAgents.create(user(userId), maybeText(agent, "agent"), maybeText(model, "model")));
  },

  /** With `listen`, every event of the run is a notice; without, only `agent.turn.finished`. */
  run(request: { sessionId: string; prompt: string; model?: string; listen?: boolean }): void {
    const { sessionId, prompt, model, listen } = request;
    stage(() =>
      hostAgents.run(session(sessionId), text(prompt, "prompt"), maybeText(model, "model"), !!listen),
    );
  },

  /** Answers an `agent.question.requested` notice. */
  answer(request: { sessionId: string; requestId: string; text: string; model?: string }): void {
    const [id, model] = [text(request.requestId, "requestId"), maybeText(request.model, "model")];
    stage(() => hostAgents.answer(session(request.sessionId), id, text(request.text, "text"), model));
  },

  /** Answers an `agent.permission.requested` notice, for that one use. */
  approve({ sessionId, requestId, allow }: { sessionId: string; requestId: string; allow: boolean }): void {
    stage(() => hostAgents.approve(session(sessionId), text(requestId, "requestId"), allow === true));
  },

  sessions: (userId: string): string[] => ask(() => hostAgents.sessions(user(userId))),
  /** Listens, or stops listening, to every run of a session, those that a page starts too. */
  listen: (sessionId: string, on = true): void => stage(() => hostAgents.listen(session(sessionId), !!on)),
  cancel: (sessionId: string): void => stage(() => hostAgents.cancel(session(sessionId))),
  remove: (sessionId: string): void => stage(() => hostAgents.remove(session(sessionId))),
};

export interface Chat {
  sessionId: string;
  title: string;
  /** Milliseconds since the Unix epoch. */
  updatedAt: number;
}

export interface Message {
  id: string;
  role: string;
  text: string;
  /** Such as `person`, `agent` or `plugin`. */
  source: string;
  /** Milliseconds since the Unix epoch. */
  sentAt: number;
}

/** A person's chats. */
export const transcripts = {
  /** The 50 latest, newest first. */
  chats(userId: string): Chat[] {
    const chats = ask(() => hostTranscripts.chats(user(userId)));
    return chats.map((chat) => ({ ...chat, updatedAt: Number(chat.updatedAt) }));
  },

  /** The latest messages that precede the one whose id is `before`, oldest first. */
  read(request: { userId: string; sessionId: string; before?: string; limit?: number }): Message[] {
    const { userId, sessionId, before, limit = 50 } = request;
    if (limit !== limit >>> 0)
      throw new RangeError(`limit must be a whole number of 32 bits, and is ${limit}`);
    const read = () =>
      hostTranscripts.read(user(userId), session(sessionId), maybeText(before, "before"), limit);
    return ask(read).map((message) => ({ ...message, sentAt: Number(message.sentAt) }));
  },

  /** Sends the chat's events to the app, as `chat.*` notices. */
  observe({ userId, sessionId }: { userId: string; sessionId: string }): void {
    stage(() => hostTranscripts.observe(user(userId), session(sessionId)));
  },

  unobserve: (sessionId: string): void => stage(() => hostTranscripts.unobserve(session(sessionId))),
};

export interface ConnectorTool {
  /** Names the tool and its user in `call`, until the account signs out. */
  reference: string;
  connector: string;
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
}

/** Tools of the services that a user's signed-in account has connected. */
export const connectors = {
  tools(userId: string): ConnectorTool[] {
    const tools = ask(() => hostConnectors.tools(user(userId)));
    return tools.map((tool) => ({ ...tool, inputSchema: JSON.parse(tool.inputSchema) }));
  },

  /** It takes effect at once, and no rollback undoes it. */
  call<T = unknown>(reference: string, input: Record<string, unknown> = {}): T {
    return JSON.parse(ask(() => hostConnectors.call(text(reference, "reference"), json(input, "input"))));
  },
};

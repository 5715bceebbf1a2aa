// The backend's own use of the connector, and what to tell the person where the host says no.

import { HostError, Refusal } from "wakehost";
import type { UserContext } from "./reports.ts";

interface McpResult<T> {
  content?: { text?: string }[];
  structuredContent: T;
  isError?: boolean;
}

/** Runs `use`, and turns the host's no into a refusal that says what to do. */
export function explained<T>(grant: "agents" | "connectors", use: () => T): T {
  try {
    return use();
  } catch (error) {
    if (!(error instanceof HostError)) throw error;
    const advice: Record<string, string> = {
      not_granted: `The desk lacks the grant “${grant}”. Whoever runs this host can give it: see grants.toml.`,
      revoked:
        "You are signed out. Sign in to reach your library. After a switch of accounts, restart the desk.",
      unavailable: `This host does not offer ${grant}.`,
    };
    throw new Refusal(advice[error.code] ?? error.message, { code: error.code, status: 409 });
  }
}

/** Calls a tool of the library. A reference ends with the sign-in, so none is kept. */
export function library<T>({ host, userId }: UserContext, name: string, input = {}): T {
  return explained("connectors", () => {
    const tool = host.connectors
      .tools(userId)
      .find((tool) => tool.connector === "library" && tool.name === name);
    if (!tool)
      throw new Refusal("This account has not connected a library.", { code: "no_library", status: 409 });
    const { isError, content, structuredContent } = host.connectors.call<McpResult<T>>(tool.reference, input);
    if (isError) throw new Refusal(content?.[0]?.text ?? "The library has failed.", { status: 502 });
    return structuredContent;
  });
}

/** The library's notes. It refuses where no research could begin. */
export function notes(ctx: UserContext): { note: string; title: string }[] {
  explained("agents", () => ctx.host.agents.sessions(ctx.userId));
  return library<{ notes: { note: string; title: string }[] }>(ctx, "list").notes;
}

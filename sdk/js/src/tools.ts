// The tools that an app offers the agent.

import { effects, json, text } from "./boundary.ts";
import { CallContext, type Caller } from "./context.ts";
import { Refusal } from "./errors.ts";
import { wait } from "./runtime/loop.ts";
import { type Binary, bytesOf } from "./runtime/text.ts";
import { jsonSchemaOf, parse, type Schema } from "./schema.ts";

/** The keys of any member of a union. */
type KeyOf<T> = T extends unknown ? keyof T & string : never;

export interface ToolOptions<Input, Output> {
  /** Tells the model what the tool does, and when to call it. */
  description: string;
  /** The arguments: an object, or a union of objects. Without it, there are none. */
  input?: Schema<Input>;
  /** The result's `structured`. */
  output?: Schema<Output>;
  /** Arguments that reach the handler, and that the chat never shows. */
  sealed?: readonly KeyOf<NoInfer<Input>>[];
  /** MCP's hints. */
  annotations?: {
    title?: string;
    readOnlyHint?: boolean;
    destructiveHint?: boolean;
    idempotentHint?: boolean;
    openWorldHint?: boolean;
  };
}

export interface ToolResult<Output = Record<string, unknown>> {
  /** What the model reads. The default is `structured`, as JSON. */
  text?: string;
  structured?: Output;
  /** Images, sounds or documents. */
  media?: { mediaType: string; data: Binary | string }[];
  /** Ends the agent's turn, where the result speaks for itself. */
  terminate?: boolean;
  /** Tells the model that the call failed, and unlike a `Refusal` keeps what it wrote. */
  isError?: boolean;
}

export type ToolHandler<Input, Output> = (
  ctx: CallContext,
  input: Input,
) => string | ToolResult<Output> | Promise<string | ToolResult<Output>>;

/** The WIT's `tool` and `tool-result`. */
export type RawTool = ReturnType<typeof describe>;
export type RawResult = ReturnType<typeof resultOf>;

type Tool = { raw: RawTool; options: ToolOptions<unknown, unknown>; handler: ToolHandler<unknown, unknown> };

const declared: Tool[] = [];
/** As in the host, the latest load of a name wins. */
const loaded = new Map<string, Tool>();

function describe(name: string, { description, input, output, sealed = [], annotations }: Tool["options"]) {
  return {
    name: text(name, "A tool's name"),
    description: text(description, "A tool's description"),
    inputSchema: input ? jsonSchemaOf(input, "input") : '{"type":"object"}',
    outputSchema: output ? jsonSchemaOf(output, "output") : null,
    sealed: sealed.map((name) => text(name, "A sealed argument's name")),
    annotations: annotations ? json(annotations, "annotations") : null,
  };
}

export function addTool(name: string, options: Tool["options"], handler: Tool["handler"]): void {
  declared.push({ raw: describe(name, options), options, handler });
}

/** The tools of one scope: those that `declare` adds, and for the empty scope those of the top level too. */
export function loadTools(scope: string, declare: () => void): RawTool[] {
  const shared = declared.length;
  try {
    declare();
    const tools = declared.slice(scope ? shared : 0);
    for (const tool of tools) loaded.set(tool.raw.name, tool);
    return tools.map(({ raw }) => raw);
  } finally {
    declared.length = shared;
  }
}

function resultOf(answer: string | ToolResult<unknown>) {
  const result = typeof answer === "string" ? { text: answer } : answer;
  if (result?.text === undefined && result?.structured === undefined && !result?.media) {
    throw new TypeError("A tool must return a string, or an object with text, structured or media");
  }
  const structured = result.structured === undefined ? null : json(result.structured, "structured");
  return {
    text: text(result.text ?? structured ?? "", "A result's text"),
    structured,
    media: (result.media ?? []).map((item) => ({
      mediaType: text(item.mediaType, "mediaType"),
      data: bytesOf(item.data),
    })),
    isError: !!result.isError,
    terminate: !!result.terminate,
  };
}

export function runTool(caller: Caller, name: string, input: string): RawResult {
  // The host calls only what a load has registered.
  const { options, handler } = loaded.get(name) as Tool;
  try {
    const parsed = options.input ? parse(options.input, JSON.parse(input), "invalid_arguments") : {};
    return resultOf(wait(handler(new CallContext(caller), parsed)));
  } catch (error) {
    // Any result commits, so a refusal that follows a write has to fail the call.
    if (!(error instanceof Refusal) || effects.staged) throw error;
    return resultOf({ text: error.message, isError: true });
  }
}

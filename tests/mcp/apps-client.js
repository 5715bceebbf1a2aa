// A chat client with MCP Apps, on the official host-side library. It reaches the server through the test.

import { Client } from "@modelcontextprotocol/client";
import {
  AppBridge,
  getToolUiResourceUri,
  PostMessageTransport,
} from "@modelcontextprotocol/ext-apps/app-bridge";

/** The policy that the specification gives a view that declares no domains. */
const POLICY = `default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline';
  img-src 'self' data:; media-src 'self' data:; connect-src 'none'; frame-src 'none'; base-uri 'self'`;

const info = { name: "test", version: "1" };
const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } };
const client = new Client(info, { capabilities: { extensions } });
const transport = {
  start: async () => {},
  close: async () => {},
  send: (message) => window.toServer(message),
};

window.chat = {
  client,
  /** The messages that views have sent to the chat. */
  messages: [],
  accepts: true,
  fromServer: (message) => transport.onmessage(message),

  async show(name) {
    if (!client.transport) await client.connect(transport);
    const { tools } = await client.listTools(undefined, { timeout: 300_000 });
    const uri = getToolUiResourceUri(tools.find((tool) => tool.name === name));
    const [resource] = (await client.readResource({ uri })).contents;
    const frame = document.createElement("iframe");
    frame.sandbox = "allow-scripts";
    frame.width = 640;
    document.body.append(frame);
    const offers = { serverTools: {}, message: { text: {} } };
    this.bridge = new AppBridge(client, info, offers, { hostContext: { theme: "light" } });
    this.bridge.onsizechange = ({ height }) => {
      frame.height = height;
    };
    this.bridge.onmessage = async ({ content }) => {
      if (this.accepts) this.messages.push(content[0].text);
      return { isError: !this.accepts };
    };
    await this.bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
    frame.srcdoc = `<!doctype html><meta http-equiv="Content-Security-Policy" content="${POLICY}">${resource.text}`;
    return { tools, mimeType: resource.mimeType };
  },
};

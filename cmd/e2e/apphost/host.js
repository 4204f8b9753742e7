// The host's page. It calls a tool, and shows the result in the tool's widget as a
// chat client would: on the official bridge, in a sandbox with no network.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { AppBridge, getToolUiResourceUri, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

const contentPolicy = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'";

/**
 * @typedef {object} Opening
 * @property {string} token
 * @property {"light" | "dark"} theme
 * @property {boolean} modern
 * @property {{ name: string, arguments: Record<string, string> }} call
 */

/** @param {Opening} opening */
export async function open({ token, theme, modern, call }) {
  const identity = { name: "beaver-e2e", version: "1" };
  const client = new Client(identity, { versionNegotiation: { mode: modern ? "auto" : "legacy" } });
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", location.href), { requestInit }));

  const { tools } = await client.listTools();
  const uri = getToolUiResourceUri(tools.find((tool) => tool.name === call.name) ?? {});
  const [widget] = (await client.readResource({ uri: String(uri) })).contents;
  if (widget.mimeType !== "text/html;profile=mcp-app" || !("text" in widget)) {
    throw new Error(`${uri} is not a widget`);
  }
  const result = await client.callTool(call);

  const frame = document.createElement("iframe");
  frame.id = theme;
  frame.sandbox.add("allow-scripts");
  frame.setAttribute("csp", contentPolicy);
  const view = /** @type {Window} */ (document.body.appendChild(frame).contentWindow);
  const bridge = new AppBridge(client, identity, { serverTools: {} }, { hostContext: { theme } });
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: call.arguments });
    await bridge.sendToolResult(result);
  };
  await bridge.connect(new PostMessageTransport(view, view));
  frame.srcdoc = widget.text;
}

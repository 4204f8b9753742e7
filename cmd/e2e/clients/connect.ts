// Opens a session with either generation of the official TypeScript client.

import * as v2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

export interface Target {
  url: string;
  token: string;
  sse: boolean;
}

export interface Call {
  name: string;
  arguments: Record<string, unknown>;
}

/** What the two generations have in common. Results go to the Go test unread. */
export interface Session {
  listTools(): Promise<object>;
  callTool(call: Call): Promise<object>;
  close(): Promise<void>;
}

export interface Connection {
  session: Session;
  protocolVersion: string | undefined;
}

const identity = { name: "beaver-e2e", version: "1" };

export async function connectV1(target: Target): Promise<Connection> {
  const Transport = target.sse ? SSEClientTransport : StreamableHTTPClientTransport;
  const transport = new Transport(new URL(target.url), transportOptions(target));
  // This client tells the negotiated version to its transport and to nobody else.
  let protocolVersion: string | undefined;
  const tell = transport.setProtocolVersion.bind(transport);
  transport.setProtocolVersion = (version) => tell((protocolVersion = version));

  const session = new Client(identity);
  await session.connect(transport);
  return { session, protocolVersion };
}

/** Only this generation can offer the modern protocol, which has no handshake. */
export async function connectV2(target: Target, modern: boolean): Promise<Connection> {
  const Transport = target.sse ? v2.SSEClientTransport : v2.StreamableHTTPClientTransport;
  const session = new v2.Client(identity, { versionNegotiation: { mode: modern ? "auto" : "legacy" } });
  await session.connect(new Transport(new URL(target.url), transportOptions(target)));
  return { session, protocolVersion: session.getNegotiatedProtocolVersion() };
}

function transportOptions({ token }: Target): { requestInit: RequestInit } {
  return { requestInit: { headers: token ? { Authorization: `Bearer ${token}` } : {} } };
}

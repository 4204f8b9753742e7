// Opens a session with either generation of the official TypeScript client.

import * as v2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

import { account } from "./account.js";

export interface Target {
  url: string;
  token: string;
  sse: boolean;
  /** Use the tokens of the last sign-in. */
  signedIn?: boolean;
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
const capabilities = { elicitation: {} };

/** The person at the client, who gives one answer to every question. */
export const person = {
  action: "decline" as "accept" | "decline",
  asked: [] as string[],
  answer({ params }: { params: { message: string } }): { action: "accept" | "decline" } {
    person.asked.push(params.message);
    return { action: person.action };
  },
};

function transportV1(target: Target): SSEClientTransport | StreamableHTTPClientTransport {
  const Transport = target.sse ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Transport(new URL(target.url), target.signedIn ? { authProvider: account } : transportOptions(target));
}

/** Connects with no token. The client finds the issuer, registers, and asks for a browser. */
export async function beginSignIn(target: Target): Promise<string> {
  const transport = transportV1({ ...target, signedIn: true });
  const refusal: unknown = await new Client(identity).connect(transport).catch((error: unknown) => error);
  await transport.close();
  if (!account.link) {
    throw new Error(`the client was not sent to sign in: ${String(refusal)}`);
  }
  account.finish = (code) => transport.finishAuth(code);
  return account.link;
}

export async function connectV1(target: Target): Promise<Connection> {
  const transport = transportV1(target);
  // This client tells the negotiated version to its transport and to nobody else.
  let protocolVersion: string | undefined;
  const tell = transport.setProtocolVersion.bind(transport);
  transport.setProtocolVersion = (version) => tell((protocolVersion = version));

  const session = new Client(identity, { capabilities });
  session.setRequestHandler(ElicitRequestSchema, person.answer);
  await session.connect(transport);
  return { session, protocolVersion };
}

/** Only this generation can offer the modern protocol, which has no handshake. */
export async function connectV2(target: Target, modern: boolean): Promise<Connection> {
  const Transport = target.sse ? v2.SSEClientTransport : v2.StreamableHTTPClientTransport;
  const session = new v2.Client(identity, { capabilities, versionNegotiation: { mode: modern ? "auto" : "legacy" } });
  session.setRequestHandler("elicitation/create", person.answer);
  await session.connect(new Transport(new URL(target.url), transportOptions(target)));
  return { session, protocolVersion: session.getNegotiatedProtocolVersion() };
}

function transportOptions({ token }: Target): { requestInit: RequestInit } {
  return { requestInit: { headers: token ? { Authorization: `Bearer ${token}` } : {} } };
}

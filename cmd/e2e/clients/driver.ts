// Lets a Go test work a TypeScript client: each line of stdin is a command, and
// each line of stdout is its answer.

import { createInterface } from "node:readline";

import { account } from "./account.js";
import { beginSignIn, type Call, connectV1, connectV2, person, type Session, type Target } from "./connect.js";

type Command =
  | { do: "connect"; generation: 1 | 2; target: Target; modern: boolean }
  | { do: "beginSignIn"; target: Target }
  | { do: "finishSignIn"; code: string }
  | { do: "answer"; action: "accept" | "decline" }
  | { do: "list" }
  | { do: "call"; call: Call };

let session: Session | undefined;

async function perform(command: Command): Promise<unknown> {
  if (command.do === "beginSignIn") {
    return beginSignIn(command.target);
  }
  if (command.do === "finishSignIn") {
    return account.finish?.(command.code);
  }
  if (command.do === "answer") {
    // Its result is the questions that were asked since the last one.
    person.action = command.action;
    return person.asked.splice(0);
  }
  if (command.do === "connect") {
    const { generation, target, modern } = command;
    const connection = await (generation === 1 ? connectV1(target) : connectV2(target, modern));
    session = connection.session;
    return connection.protocolVersion;
  }
  if (!session) {
    throw new Error("not connected");
  }
  return command.do === "list" ? session.listTools() : session.callTool(command.call);
}

for await (const line of createInterface({ input: process.stdin })) {
  const answer = await perform(JSON.parse(line) as Command).then(
    (result) => ({ result }),
    (error: unknown) => ({ error: String(error) }),
  );
  console.log(JSON.stringify(answer));
}
await session?.close();

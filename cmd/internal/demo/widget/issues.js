// An MCP App with no library: JSON-RPC to the host, over postMessage. Whatever the
// tracker says reaches the page through textContent alone, so it stays text.

/**
 * @typedef {{ number: number, title: string, body: string, state: string, labels: string[] }} Issue
 * @typedef {{ isError?: boolean, content?: { text?: string }[], structuredContent?: { result: unknown } }} ToolResult
 * @typedef {{ theme?: string, styles?: { variables?: Record<string, string> } }} HostContext
 * @typedef {{ project: string, state?: string }} Query
 * @typedef {{ method?: undefined, id: number, result?: unknown, error?: { message: string } }
 *   | { method: "ui/notifications/tool-input", params: { arguments?: Query } }
 *   | { method: "ui/notifications/tool-result", params: ToolResult }
 *   | { method: "ui/notifications/tool-cancelled" }
 *   | { method: "ui/notifications/host-context-changed", params: HostContext }
 *   | { method: "ui/resource-teardown" | "ping", id: number }} Message
 */

/** @type {Map<number, { resolve: (result: unknown) => void, reject: (error: Error) => void }>} */
const pending = new Map();
let lastId = 0;

/** @param {object} message */
const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

/** @type {(method: string, params: object) => Promise<unknown>} */
const request = (method, params) =>
  new Promise((resolve, reject) => {
    pending.set(++lastId, { resolve, reject });
    send({ id: lastId, method, params });
  });

/** @type {(selector: string, within?: ParentNode) => HTMLElement} */
const find = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));

const titleInput = /** @type {HTMLInputElement} */ (find("#title"));
const filters = find("#filters").querySelectorAll("button");

/** What the list on show was asked for with. @type {Query} */
let query = { project: "" };

/** Returns the upstream's answer, from within Beaver's envelope. @param {ToolResult} result */
function unwrap(result) {
  if (result.isError || !result.structuredContent) {
    throw new Error(result.content?.[0]?.text ?? "The tool gave no answer.");
  }
  return result.structuredContent.result;
}

/** @type {(name: string, args: object) => Promise<unknown>} */
const callTool = async (name, args) =>
  unwrap(/** @type {ToolResult} */ (await request("tools/call", { name, arguments: { project: query.project, ...args } })));

/** Runs one action at a time, and shows why it failed. @param {() => unknown} action */
async function act(action) {
  const disable = (/** @type {boolean} */ disabled) => document.querySelectorAll("button").forEach((b) => (b.disabled = disabled));
  const problem = find("#problem");
  disable(true);
  try {
    await action();
    problem.hidden = true;
  } catch (error) {
    problem.textContent = error instanceof Error ? error.message : String(error);
    problem.hidden = false;
  }
  disable(false);
}

/** @param {string} state */
async function list(state = query.state ?? "open") {
  const issues = await callTool("list_issue", { state });
  query.state = state;
  render(issues);
}

/** @param {unknown} answer */
function render(answer) {
  const issues = /** @type {Issue[]} */ (answer);
  const state = query.state ?? "open";
  find("#project").textContent = query.project;
  find("#count").textContent = `${issues.length || "No"} ${state === "all" ? "" : state + " "}issue${issues.length === 1 ? "" : "s"}`;
  filters.forEach((button) => (button.ariaPressed = String(button.value === state)));
  find("#issues").replaceChildren(...issues.map(row));
}

/** @param {Issue} issue */
function row(issue) {
  const item = find("li", document.importNode(/** @type {HTMLTemplateElement} */ (find("#row")).content, true));
  const closed = issue.state === "closed";
  item.classList.toggle("closed", closed);
  find(".state", item).ariaLabel = issue.state;
  find(".title", item).textContent = issue.title;
  find(".number", item).textContent = `#${issue.number}`;
  find(".body", item).textContent = issue.body;
  for (const label of issue.labels) {
    find("h2", item).append(Object.assign(document.createElement("span"), { className: "label", textContent: label }));
  }
  const button = find("button", item);
  button.textContent = closed ? "Reopen" : "Close";
  button.ariaLabel = `${button.textContent} issue ${issue.number}`;
  button.onclick = () =>
    act(async () => {
      await callTool(closed ? "reopen_issue" : "close_issue", { number: String(issue.number) });
      await list();
    });
  return item;
}

/** @param {HostContext} context */
function adopt({ theme, styles }) {
  const { style } = document.documentElement;
  style.colorScheme = theme ?? style.colorScheme;
  Object.entries(styles?.variables ?? {}).forEach(([name, value]) => style.setProperty(name, value));
}

/** @param {Message} message */
function receive(message) {
  switch (message.method) {
    case undefined: {
      const caller = pending.get(message.id);
      pending.delete(message.id);
      return message.error ? caller?.reject(new Error(message.error.message)) : caller?.resolve(message.result);
    }
    case "ui/notifications/tool-input":
      return void (query = message.params.arguments ?? query);
    case "ui/notifications/tool-result":
      find("#count").textContent = "";
      return act(() => render(unwrap(message.params)));
    case "ui/notifications/tool-cancelled":
      return void (find("#count").textContent = "Cancelled");
    case "ui/notifications/host-context-changed":
      return adopt(message.params);
    case "ui/resource-teardown":
    case "ping":
      return send({ id: message.id, result: {} });
  }
}

addEventListener("message", (event) => event.source === parent && event.data?.jsonrpc && receive(event.data));
filters.forEach((button) => (button.onclick = () => act(() => list(button.value))));
titleInput.onkeydown = (event) => void (event.key === "Enter" && !event.isComposing && find("#file").click());
find("#file").onclick = () => {
  if (!titleInput.value.trim()) {
    return titleInput.focus();
  }
  return act(async () => {
    await callTool("create_issue", { title: titleInput.value });
    titleInput.value = "";
    await list(query.state === "all" ? "all" : "open");
  });
};

const host = /** @type {{ hostContext?: HostContext }} */ (
  await request("ui/initialize", { protocolVersion: "2026-01-26", appInfo: { name: "issues", version: "1" }, appCapabilities: {} })
);
adopt(host.hostContext ?? {});
send({ method: "ui/notifications/initialized" });
new ResizeObserver(() => {
  send({ method: "ui/notifications/size-changed", params: { height: Math.ceil(document.body.getBoundingClientRect().height) } });
}).observe(document.body);

// Uses the demo's widget in Chromium as a person would, and fails at the first surprise.
// Usage: node drive.js CHROMIUM MCP_URL TOKEN SCREENSHOT

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { chromium } from "playwright-core";

const [executablePath, endpoint, token, screenshot] = process.argv.slice(2);

const entry = fileURLToPath(new URL("host.js", import.meta.url));
const { outputFiles } = await build({ entryPoints: [entry], bundle: true, globalName: "host", write: false });
const hostPage = `<!doctype html><meta charset="utf-8"><script src="/host.js"></script>
<style>
  body { display: flex; align-items: start; gap: 48px; margin: 0; padding: 24px; background: linear-gradient(90deg, #f1efea 50%, #101113 50%) }
  iframe { flex: 1; border: 1px solid #8884; border-radius: 12px }
</style><body>`;

// Like most hosts, this one reaches MCP servers from its back end, with no Origin.
const backEnd = createServer((incoming, outgoing) => {
  if (incoming.url !== "/mcp") {
    return void outgoing.end(incoming.url === "/host.js" ? outputFiles[0].text : hostPage);
  }
  const { origin, host, ...headers } = incoming.headers;
  const forwarded = request(endpoint, { method: incoming.method, headers }, (answer) => {
    outgoing.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
    answer.pipe(outgoing);
  });
  incoming.pipe(forwarded).on("error", () => outgoing.destroy());
  outgoing.on("close", () => forwarded.destroy());
}).listen(0, "127.0.0.1");
await once(backEnd, "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (backEnd.address());

const browser = await chromium.launch({ executablePath });
try {
  const page = await browser.newPage({ viewport: { width: 1240, height: 520 }, deviceScaleFactor: 1.5 });
  /** @type {Error[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));

  /** @type {(theme: "light" | "dark", modern: boolean, args: Record<string, string>) => Promise<import("playwright-core").FrameLocator>} */
  const open = async (theme, modern, args) => {
    /** @type {import("./host.js").Opening} */
    const opening = { token, theme, modern, call: { name: "list_issue", arguments: args } };
    await page.evaluate(`host.open(${JSON.stringify(opening)})`);
    return page.frameLocator(`#${theme}`);
  };

  await page.goto(`http://127.0.0.1:${port}/`);
  const light = await open("light", true, { project: "dam", state: "all" });
  await light.getByText("5 issues").waitFor();
  assert.equal(await light.locator("body").evaluate(() => origin), "null", "the widget is not sandboxed");
  await light.getByText("The gauge shows <b>0 cm</b> after rain").waitFor();
  assert.equal(await light.locator("li b, li img").count(), 0, "an issue's text became markup");

  await light.getByRole("button", { name: "Close issue 2" }).click();
  await light.getByRole("button", { name: "Reopen issue 2" }).waitFor();

  const dark = await open("dark", false, { project: "dam" });
  await dark.getByText("3 open issues").waitFor();
  await dark.getByRole("textbox").fill("Tell the otters about the new pond");
  await dark.getByRole("textbox").press("Enter");
  await dark.getByText("4 open issues").waitFor();
  const background = (/** @type {typeof dark} */ frame) => frame.locator("body").evaluate((body) => getComputedStyle(body).backgroundColor);
  assert.notEqual(await background(dark), await background(light), "the widget ignores the host's theme");

  for (const [id, frame] of Object.entries({ light, dark })) {
    const height = await frame.locator("body").evaluate((body) => body.clientHeight);
    await page.waitForFunction(`Math.abs(document.getElementById("${id}").clientHeight - ${height}) <= 1`);
  }
  await dark.getByRole("textbox").blur();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: screenshot });

  await dark.getByRole("button", { name: "Closed" }).click();
  await dark.getByText("2 closed issues").waitFor();

  await page.reload();
  const refused = await open("light", true, { project: "payroll" });
  await refused.getByRole("alert").getByText("outside this server's policy").waitFor();
  assert.deepEqual(errors, []);
} finally {
  await browser.close();
  backEnd.close().closeAllConnections();
}

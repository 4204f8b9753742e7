// Uses the demo's console in Chromium as an operator would, and fails at the first surprise.
// Usage: node console.js CHROMIUM SIGN_IN_LINK SCREENSHOT_FOLDER HELD_URL HELD_ARGUMENTS

import assert from "node:assert/strict";
import { chromium } from "playwright-core";

const [executablePath, link, folder, heldUrl, heldArguments] = process.argv.slice(2);
const root = new URL("/console/", link).href;

const browser = await chromium.launch({ executablePath });
try {
  const page = await browser.newPage();
  /** @type {string[]} */
  const breaches = [];
  page.on("console", (message) => message.text().includes("Content Security Policy") && breaches.push(message.text()));

  /** @type {[name: string, colorScheme: "light" | "dark", width: number][]} */
  const looks = [["light", "light", 1120], ["dark", "dark", 1120], ["phone", "light", 375]];
  /** @type {(name: string) => Promise<void>} */
  const photograph = async (name) => {
    for (const [look, colorScheme, width] of looks) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 640 });
      assert.equal(await page.evaluate("document.documentElement.scrollWidth"), width, `${name} is too wide (${look})`);
      await page.screenshot({ path: `${folder}/${name}-${look}.png`, fullPage: name !== "audit" });
    }
  };
  /** @type {(role: "link" | "button", name: string) => Promise<void>} */
  const press = async (role, name) => {
    await Promise.all([page.waitForEvent("load"), page.getByRole(role, { name, exact: true }).click()]);
  };

  await page.goto(root);
  await photograph("sign-in");
  await page.goto(link);
  await photograph("servers");

  await press("link", "Approvals");
  assert.match(await page.locator("pre").innerText(), /"project": "dam",\s+"number": "5"/);
  await photograph("approvals");
  await page.getByRole("textbox").press("Enter");
  await press("button", "Approve");
  assert.match(await page.locator("main").innerText(), /Approved[^]*No call is waiting/);
  // Before the rollback, since an approval does not outlast its policy.
  const repeated = await fetch(heldUrl, { method: "POST", headers: { "Content-Type": "application/json" }, body: heldArguments });
  assert.equal(repeated.status, 200, await repeated.text());

  await press("link", "Servers");
  await press("link", "tracker");
  await photograph("server");
  await press("link", "Revision 1");
  assert.match(await page.locator(".changes").first().innerText(), /narrows/);
  await photograph("revision");
  await press("button", "Roll back to revision 1");
  assert.match(await page.getByRole("status").innerText(), /Revision 3 is a copy of revision 1/);

  for (const name of ["Workers", "Audit"]) {
    await press("link", name);
    await photograph(name.toLowerCase());
  }
  await press("button", "Sign out");
  await page.goto(link);
  assert.match(await page.getByRole("alert").innerText(), /has been used/);
  assert.deepEqual(breaches, []);
} finally {
  await browser.close();
}

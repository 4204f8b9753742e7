// Signs in at the test issuer in Chromium as a person would, and prints the page that it ends on.
// Usage: node signin.js CHROMIUM LINK USER

import { chromium } from "playwright-core";

const [executablePath, link, user] = process.argv.slice(2);

const browser = await chromium.launch({ executablePath });
try {
  const page = await browser.newPage();
  await page.goto(link);
  await page.getByLabel("User").fill(user);
  await page.getByRole("button", { name: "Allow" }).click();
  await page.waitForURL("**/oauth/callback/**");
  console.log(await page.innerText("body"));
} finally {
  await browser.close();
}

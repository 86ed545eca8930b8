// Calls run of the page.js that a server has, with arguments in JSON, and prints what that returns.
import { launch } from "./browser.js";

const [origin, ...args] = process.argv.slice(2) as [string, ...string[]];
const browser = await launch();
try {
  const page = await browser.newPage();
  page.on("console", (message) => console.log(message.text()));
  await page.goto(origin);
  console.log((await page.evaluate(`import("/page.js").then((page) => page.run(${args.join(", ")}))`)) ?? "");
  // The browser must outlive the page, to tell the server that the page has left.
  await page.goto("about:blank");
  await fetch(origin + "/left");
} finally {
  await browser.close();
}

// Opens the tutorial's page twice, and sees one tab's dot move in the other.
import { launch } from "./browser.js";

const browser = await launch();
try {
  const [first, second] = [await browser.newPage(), await browser.newPage()];
  for (const page of [first, second]) await page.goto(process.argv[2]!);
  await first.locator("circle").nth(1).waitFor();
  await first.hover("svg", { position: { x: 100, y: 400 } });
  await second.locator(`circle[style^="cx: 100px; cy: 400px"]`).waitFor();
  await first.close();
  await second.locator("circle").nth(1).waitFor({ state: "detached" });
} finally {
  await browser.close();
}

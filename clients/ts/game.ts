// Plays the game in two tabs. Each line that it prints asks the test for the next step.
import { equal, match, ok } from "node:assert/strict";
import { launch } from "./browser.js";

const [url, picture] = process.argv.slice(2) as [string, string];
const browser = await launch();

async function join(name: string) {
  const page = await browser.newPage({ viewport: { width: 960, height: 540 } });
  page.on("pageerror", (error) => void Promise.reject(error));
  await page.goto(url);
  await page.fill("#name", name);
  await page.keyboard.press("Enter");
  const shows = (selector: string, hasText: string | RegExp) => page.locator(selector, { hasText }).waitFor();
  await shows("#people", name);
  async function say(text: string) {
    await page.keyboard.press("Enter");
    await page.keyboard.type(text);
    await page.keyboard.press("Enter");
  }
  return { page, shows, say };
}

try {
  const ada = await join("Ada");
  const eve = await join("<b>Eve</b>");
  await eve.shows("#people", "Ada");
  await eve.say("<img src=x onerror=alert(1)>");
  await ada.shows("#log", "<b>Eve</b><img src=x onerror=alert(1)>");
  equal(await ada.page.locator("#log img, #log b, #people b").count(), 0);
  await eve.page.close();

  console.log("start the others");
  await ada.shows("#people", /Sharp.*Gopher|Gopher.*Sharp/);
  await ada.shows("#log", "I am written in C#.");
  await ada.page.keyboard.down("ArrowRight");
  await ada.page.waitForTimeout(1000);
  await ada.page.keyboard.up("ArrowRight");
  await ada.say("hello, everyone");
  await ada.shows("#log", /Hi, Ada. I see \d+ players, by UDP/);
  await ada.shows("#log", "I saw Ada and Sharp move.");
  const rate = async (id: string) => Number((await ada.page.textContent(id))!.replace(/\D/g, ""));
  ok((await rate("#rate")) > 0 && (await rate("#json")) > 3 * (await rate("#rate")));
  match((await ada.page.textContent("#ping"))!, /^\d+\.\d ms$/);
  await ada.page.evaluate(`document.querySelector("#log div").remove()`);
  await ada.page.screenshot({ path: picture });

  console.log("stop the server");
  await ada.shows("#status", "The server has stopped");
  console.log("start the server");
  await ada.shows("#status", "Steer");
  await ada.say("back again");
  await ada.shows("#log", "Adaback again");
} finally {
  await browser.close();
}

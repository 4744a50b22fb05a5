// Chromium and Firefox behind one interface. Playwright needs a Firefox of its own making, so this uses Puppeteer.

import { spawnSync } from "node:child_process";
import { test } from "node:test";
import puppeteer from "puppeteer-core";
import { CHROMIUM_ARGS, chromiumPath, needsBrowser } from "./browser.mjs";
import { root } from "./support.mjs";

const INSTALL = 'from tests.server.programs import install; print(install("firefox", "firefox", ["firefox=157"]))';
const firefoxPath = spawnSync("python3", ["-c", INSTALL], { cwd: root, encoding: "utf8" }).stdout?.trim();

const BROWSERS = {
  Chromium: { ...needsBrowser, launch: { executablePath: chromiumPath, args: [...CHROMIUM_ARGS, "--no-sandbox"] } },
  Firefox: {
    skip: !firefoxPath && !process.env.CI && "Firefox cannot be installed",
    launch: { browser: "firefox", executablePath: firefoxPath, extraPrefsFirefox: { "network.dns.disabled": true } },
  },
};

/** A test for each browser. `body` gets the test's context, a page, and the errors that the page has had. */
export function testInBothBrowsers(name, body) {
  for (const [browserName, { skip, launch }] of Object.entries(BROWSERS)) {
    test(`${name}, in ${browserName}`, { skip }, async (t) => {
      const browser = await puppeteer.launch({
        ...launch,
        defaultViewport: { width: 1280, height: 800 },
        timeout: 120_000,
      });
      t.after(() => browser.close());
      const page = await browser.newPage();
      const errors = [];
      page.on("pageerror", (error) => errors.push(error.message));
      page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
      await body(t, page, errors);
    });
  }
}

import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, extname, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".mjs": "text/javascript" };

/** CHROMIUM, else one on PATH, else the one that Playwright installs. */
export const chromiumPath = [
  process.env.CHROMIUM,
  ...NAMES.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name))),
  chromium.executablePath(),
].find((path) => path && existsSync(path));

/** Options for a test that needs a browser. Under CI nothing is skipped. */
export const needsBrowser = { skip: !chromiumPath && !process.env.CI && "Chromium is not installed" };

/** Serves a folder on loopback until the test ends, and gives its URL. */
export async function serve(t, folder, headers = {}) {
  const server = createServer((request, response) => {
    const file = join(folder, new URL(request.url, "http://host").pathname);
    if (!extname(file) || !existsSync(file)) return response.writeHead(404).end();
    response.writeHead(200, { "Content-Type": TYPES[extname(file)] ?? "application/octet-stream", ...headers });
    response.end(readFileSync(file));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** With these, Chromium can reach nothing but loopback. */
export const CHROMIUM_ARGS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];

/** Serves a folder to Chromium, until the test ends. */
export async function browse(t, folder, headers = {}) {
  const baseURL = await serve(t, folder, headers);
  const browser = await chromium.launch({ executablePath: chromiumPath, args: CHROMIUM_ARGS });
  t.after(() => browser.close());

  const page = await browser.newPage({ baseURL, viewport: { width: 1280, height: 800 } });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  return { page, errors };
}

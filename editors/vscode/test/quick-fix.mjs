// Runs the packaged extension in code-server and Chromium, applies a quick fix, and compares the saved file with
// what `resync fix` writes. Needs resync, code-server and chromium on PATH.
//
//     node test/quick-fix.mjs [SCREENSHOT.png]
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import which from "which";

const VSIX = path.join(import.meta.dirname, "../resync.vsix");
const KERNEL = path.join(import.meta.dirname, "../../../corpus/stencil/legacy.cu");
const TIMEOUT_MS = 60_000;
const SETTINGS = {
  "breadcrumbs.enabled": false,
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "telemetry.telemetryLevel": "off",
  "workbench.activityBar.location": "hidden",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.statusBar.visible": false,
};
const BROWSER_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

function write(file, data) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, data);
  return file;
}

/** Starts a code-server that keeps all its state under `home`, with the extension installed and no gallery. */
function startCodeServer(home) {
  write(path.join(home, "data/User/settings.json"), JSON.stringify(SETTINGS));
  const config = write(path.join(home, "config.yaml"), "bind-addr: 127.0.0.1:0\nauth: none\n");
  const flags = [
    ...["--config", config],
    ...["--user-data-dir", path.join(home, "data")],
    ...["--extensions-dir", path.join(home, "extensions")],
    ...["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust", "--disable-proxy"],
  ];
  const env = { ...process.env, XDG_DATA_HOME: home, XDG_CONFIG_HOME: home, EXTENSIONS_GALLERY: "{}" };
  // From a code-server's own terminal, this would hand the command to that instance.
  delete env.VSCODE_IPC_HOOK_CLI;
  execFileSync("code-server", [...flags, "--install-extension", VSIX], { env });
  return spawn("code-server", flags, { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
}

async function addressOf(server) {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  for await (const line of readline.createInterface({ input: server.stdout, signal })) {
    const address = line.match(/listening on (http:\/\/127\.0\.0\.1:\d+)/)?.[1];
    if (address) {
      server.stdout.resume();
      return address;
    }
  }
  throw new Error("code-server did not start");
}

async function applyQuickFix(page, screenshot) {
  const squiggle = page.locator(".squiggly-error");
  await squiggle.waitFor();
  await page.locator(".view-lines").click();
  await page.keyboard.press("ControlOrMeta+b"); // hide the side bar
  await page.keyboard.press("ControlOrMeta+Shift+m"); // list the problem with its causes
  await page.locator(".markers-panel").getByText("conditional-barrier").waitFor();
  const underlined = await squiggle.boundingBox();
  await page.mouse.click(underlined.x + underlined.width, underlined.y + underlined.height / 2);
  await page.keyboard.press("ControlOrMeta+.");
  await page.locator(".action-widget").getByText("resync: ignore").waitFor();
  if (screenshot) await page.screenshot({ path: screenshot });
  await page.keyboard.press("Enter");
  await squiggle.waitFor({ state: "detached" });
  await page.keyboard.press("ControlOrMeta+s");
}

async function changedContent(file, original) {
  for (const deadline = Date.now() + TIMEOUT_MS; Date.now() < deadline; await sleep(100)) {
    const content = fs.readFileSync(file, "utf8");
    if (content && content !== original) return content;
  }
  throw new Error(`${file} was not saved`);
}

const executablePath = which.sync("chromium");
const original = fs.readFileSync(KERNEL, "utf8");
const home = fs.mkdtempSync(path.join(os.tmpdir(), "resync-"));
let server, browser;
try {
  const byCommand = write(path.join(home, "command/diffuse.cu"), original);
  const inEditor = write(path.join(home, "heat/diffuse.cu"), original);
  execFileSync("resync", ["fix", byCommand], { stdio: "pipe" });
  // The extension host takes its PATH from a login shell, so the extension is left to find a .venv.
  fs.mkdirSync(path.join(home, "heat/.venv/bin"), { recursive: true });
  fs.symlinkSync(path.resolve(which.sync("resync")), path.join(home, "heat/.venv/bin/resync"));

  server = startCodeServer(home);
  process.once("SIGINT", () => process.kill(-server.pid));
  const address = await addressOf(server);
  // Chromium's sandbox does not start as root.
  browser = await chromium.launch({ executablePath, args: BROWSER_FLAGS, chromiumSandbox: process.getuid?.() !== 0 });
  const page = await browser.newPage({ viewport: { width: 900, height: 588 }, deviceScaleFactor: 1.5 });
  page.setDefaultTimeout(TIMEOUT_MS);
  await page.route((url) => url.origin !== address, (route) => route.abort());
  const payload = JSON.stringify([["openFile", `vscode-remote://${new URL(address).host}${inEditor}`]]);
  await page.goto(`${address}/?${new URLSearchParams({ folder: path.dirname(inEditor), payload })}`);

  await applyQuickFix(page, process.argv[2]);
  assert.equal(await changedContent(inEditor, original), fs.readFileSync(byCommand, "utf8"));
  console.log("The quick fix in code-server equals `resync fix`.");
} finally {
  await browser?.close();
  if (server?.exitCode === null && server.signalCode === null) {
    process.kill(-server.pid, "SIGKILL"); // the whole group, with the extension host and the language server
    await once(server, "exit");
  }
  fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
}

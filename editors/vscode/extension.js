// Finds `resync` and starts its language server. Everything else happens in the server.
const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");
const which = require("which");

// Device code often lives in .h and .hpp files, which are not `cuda-cpp` to the editor, and in strings.
const documentSelector = [
  { scheme: "file", language: "cuda-cpp" },
  { scheme: "file", language: "cpp" },
  { scheme: "file", language: "python" },
  { scheme: "vscode-notebook-cell", language: "python" },
  { scheme: "file", pattern: "**/*.{hip,cu.*,cuh.*}" },
  { scheme: "untitled", language: "cuda-cpp" },
];

let client;

function findProgram(configured) {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  const inVenv = process.platform === "win32" ? ".venv/Scripts/resync.exe" : ".venv/bin/resync";
  const local = folders.map((folder) => path.resolve(folder, configured || inVenv));
  const isFile = (file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile();
  return local.find(isFile) ?? which.sync(configured || "resync", { nothrow: true });
}

async function reportMissing(configured) {
  const problem = configured
    ? `resync.path is "${configured}", and there is no such program.`
    : "resync is neither in the workspace's .venv nor on PATH. Install it, or set resync.path.";
  if (await vscode.window.showErrorMessage(problem, "Open Settings")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "resync.path");
  }
}

async function restart() {
  await deactivate();
  const configured = vscode.workspace.getConfiguration("resync").get("path");
  const command = findProgram(configured);
  if (!command) {
    void reportMissing(configured);
    return;
  }
  client = new LanguageClient("resync", "resync", { command, args: ["server"] }, { documentSelector });
  await client.start();
}

async function activate(context) {
  context.subscriptions.push(
    vscode.commands.registerCommand("resync.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("resync.path") && restart()),
  );
  await restart();
}

async function deactivate() {
  const stopping = client;
  client = undefined;
  if (stopping?.isRunning()) await stopping.dispose();
}

module.exports = { activate, deactivate };

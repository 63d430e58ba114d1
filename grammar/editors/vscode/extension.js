// Starts `jsl lsp`, and keeps it in step with the settings.
'use strict';

const { execFile } = require('child_process');
const os = require('os');
const path = require('path');
const { promisify } = require('util');
const vscode = require('vscode');
const { LanguageClient } = require('vscode-languageclient/node');
const { Preview, reason } = require('./preview');

const PATIENCE_MS = 60000;

/** The running client, once any restart under way is over. @type {Promise<LanguageClient | undefined>} */
let running = Promise.resolve(undefined);

function serverSettings() {
  const settings = vscode.workspace.getConfiguration('jsl');
  return {
    cluster: settings.get('cluster') || undefined,
    target: settings.get('target') || undefined,
    defines: settings.get('defines'),
  };
}

/** Nothing in an untrusted folder is run, even if the user's own setting is a relative path. */
function executable() {
  const folder = vscode.workspace.isTrusted ? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath : undefined;
  const setting = vscode.workspace.getConfiguration('jsl').get('path', '') || 'jsl';
  let command = setting.startsWith('~/') ? path.join(os.homedir(), setting.slice(2)) : setting;
  if (!path.isAbsolute(command) && path.basename(command) !== command) {
    if (!folder) throw new Error(`the relative path ${command} needs a trusted workspace folder`);
    command = path.join(folder, command);
  }
  return { command, args: ['lsp'], options: { cwd: folder ?? os.homedir() } };
}

/**
 * Left to the client, a wrong program is started five times, under a heap of messages that name no cause.
 * @param {ReturnType<typeof executable>} program
 */
async function checkIsJsl({ command, options }) {
  const asking = promisify(execFile)(command, ['--version'], { ...options, timeout: PATIENCE_MS });
  const { stdout } = await asking.catch(({ code, signal, killed, stderr }) => {
    if (code === 'ENOENT' && !path.isAbsolute(command)) throw new Error(`${command} is not on PATH`);
    if (code === 'ENOENT') throw new Error(`${command} does not exist`);
    if (code === 'EACCES') throw new Error(`${command} is not a program that you may run`);
    if (killed) throw new Error(`${command} does not answer`);
    throw new Error(`${command} failed: ${stderr?.trim().split('\n')[0] || signal || `status ${code}`}`);
  });
  if (!stdout.startsWith('jsl ')) throw new Error(`${command} is not jsl`);
}

/** @param {unknown} error */
async function reportFailure(error) {
  const message = `jsl did not start: ${reason(error)}. Check the setting jsl.path.`;
  if (await vscode.window.showErrorMessage(message, 'Open the setting'))
    await vscode.commands.executeCommand(
      vscode.env.remoteName ? 'workbench.action.openRemoteSettings' : 'workbench.action.openSettings',
      { query: 'jsl.path' },
    );
}

/** @param {vscode.OutputChannel} outputChannel */
async function start(outputChannel) {
  try {
    const program = executable();
    await checkIsJsl(program);
    const client = new LanguageClient('jsl', 'jsl', program, {
      documentSelector: ['file', 'untitled'].map((scheme) => ({ language: 'jsl', scheme })),
      initializationOptions: serverSettings,
      outputChannel,
    });
    await client.start();
    return client;
  } catch (error) {
    reportFailure(error);
    return undefined;
  }
}

async function stop() {
  // A server that has died cannot be asked to stop, and need not be.
  await (await running)?.dispose().catch(() => {});
}

/**
 * @param {string} command
 * @param {unknown[]} values
 * @returns {Promise<any>}
 */
async function execute(command, ...values) {
  const client = await running;
  if (!client) throw new Error('the jsl language server is not running');
  return client.sendRequest('workspace/executeCommand', { command, arguments: values });
}

/** @param {vscode.ExtensionContext} context */
async function activate(context) {
  const output = vscode.window.createOutputChannel('jsl');
  const preview = new Preview(execute);

  async function restart() {
    running = stop().then(() => start(output));
    await running;
    preview.refreshSoon();
  }

  /** @param {vscode.ConfigurationChangeEvent} change */
  async function reconfigure(change) {
    if (change.affectsConfiguration('jsl.path')) return restart();
    if (!change.affectsConfiguration('jsl')) return;
    const client = await running;
    await client?.sendNotification('workspace/didChangeConfiguration', { settings: { jsl: serverSettings() } });
    preview.refreshSoon();
  }

  context.subscriptions.push(
    output,
    preview,
    vscode.commands.registerCommand('jsl.showPreview', (uri) => preview.show(uri)),
    vscode.commands.registerCommand('jsl.restartServer', restart),
    vscode.workspace.onDidChangeConfiguration(reconfigure),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
  );
  await restart();
}

module.exports = { activate, deactivate: stop };

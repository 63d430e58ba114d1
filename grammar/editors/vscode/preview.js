// Shows a program's compiled output beside it. A preview's URI holds its source and its target.
'use strict';

const path = require('path');
const vscode = require('vscode');

const SCHEME = 'jsl-preview';
const PAUSE_MS = 250;
// A running job may write files without end, and must not keep a login node compiling.
const REST_AFTER_COMPILING = 10;

/** @param {unknown} error */
function reason(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {string} line may start with a path and a line's number */
function withShortPath(line) {
  return line.replace(/^\/.*?(?=:\d+: )/, (file) => vscode.workspace.asRelativePath(file));
}

class Preview {
  /** @param {(command: string, ...values: unknown[]) => Promise<any>} execute runs a command of the server */
  constructor(execute) {
    this.execute = execute;
    /** @type {vscode.EventEmitter<vscode.Uri>} */
    this.changed = new vscode.EventEmitter();
    this.onDidChange = this.changed.event;
    /** @type {Map<string, string>} */
    this.languageOfTarget = new Map();
    /** @type {NodeJS.Timeout | undefined} */
    this.timer = undefined;
    /** The last output asked for. The server drops a preview when asked for another. @type {Promise<unknown>} */
    this.queue = Promise.resolve();
    /** @type {NodeJS.Timeout | undefined} */
    this.fileTimer = undefined;
    /** When a changed file may next cause a refresh. */
    this.restsUntil = 0;
    // Any file may be one that the previewed program uses, embeds or finds with `glob`.
    const files = vscode.workspace.createFileSystemWatcher('**/*');
    this.subscriptions = [
      this.changed,
      files,
      ...[files.onDidChange, files.onDidCreate, files.onDidDelete].map((on) => on(() => this.refreshAfterRest())),
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.workspace.onDidSaveTextDocument(() => this.refreshSoon()),
      vscode.workspace.onDidCloseTextDocument(({ languageId }) => languageId === 'jsl' && this.refreshSoon()),
      vscode.workspace.onDidOpenTextDocument((document) => {
        if (document.uri.scheme === SCHEME) this.setLanguage(document);
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === SCHEME) this.setLanguage(document);
        else if (document.languageId === 'jsl') this.refreshSoon();
      }),
    ];
  }

  /** @param {vscode.Uri | undefined} source */
  async show(source = vscode.window.activeTextEditor?.document.uri) {
    if (!source) throw new Error('open a jsl file first');
    /** @type {{name: string, summary: string}[]} */
    const targets = await this.execute('jsl.targets');
    const choices = targets.map(({ name, summary }) => ({ label: name, description: summary }));
    const choice = await vscode.window.showQuickPick(choices, { placeHolder: 'Compile for which target?' });
    if (!choice) return;
    const uri = vscode.Uri.from({
      scheme: SCHEME,
      path: `/${path.posix.basename(source.path)} (${choice.label})`,
      query: JSON.stringify([source.toString(), choice.label]),
    });
    await vscode.window.showTextDocument(uri, {
      viewColumn: vscode.ViewColumn.Beside,
      preserveFocus: true,
      preview: false,
    });
  }

  /** @param {vscode.Uri} uri */
  provideTextDocumentContent(uri) {
    const output = this.queue.then(() => this.compile(uri));
    this.queue = output.catch(() => {});
    return output;
  }

  /** @param {vscode.Uri} uri */
  async compile(uri) {
    const [source, target] = JSON.parse(uri.query);
    const started = performance.now();
    try {
      const { text, language, truncated } = await this.execute('jsl.preview', source, target);
      // As `json`, a second job's document would be reported as a problem.
      const shownAs = language === 'json' ? 'jsonl' : language;
      if ((await vscode.languages.getLanguages()).includes(shownAs)) this.languageOfTarget.set(target, shownAs);
      return truncated ? `# Only the first jobs are shown: \`jsl build --to ${target}\` prints all.\n${text}` : text;
    } catch (error) {
      return [`No output for ${target}:`, ...reason(error).split('\n').map(withShortPath), ''].join('\n');
    } finally {
      const now = performance.now();
      this.restsUntil = Math.max(this.restsUntil, now + REST_AFTER_COMPILING * (now - started));
    }
  }

  /** @param {vscode.TextDocument} document */
  setLanguage(document) {
    const language = this.languageOfTarget.get(JSON.parse(document.uri.query)[1]);
    if (language && language !== document.languageId) vscode.languages.setTextDocumentLanguage(document, language);
  }

  refreshAfterRest() {
    this.fileTimer ??= setTimeout(async () => {
      await this.queue;
      this.fileTimer = undefined;
      if (performance.now() < this.restsUntil) this.refreshAfterRest();
      else this.refreshSoon();
    }, Math.max(0, this.restsUntil - performance.now()));
  }

  /** Changes neither put a refresh off nor pile refreshes up. */
  refreshSoon() {
    this.timer ??= setTimeout(async () => {
      await this.queue;
      this.timer = undefined;
      for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === SCHEME) this.changed.fire(uri);
    }, PAUSE_MS);
  }

  dispose() {
    clearTimeout(this.timer);
    clearTimeout(this.fileTimer);
    for (const subscription of this.subscriptions) subscription.dispose();
  }
}

module.exports = { Preview, reason };

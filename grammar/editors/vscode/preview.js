// Shows a program's compiled output beside it. A preview's URI holds its source and its target.
'use strict';

const path = require('path');
const vscode = require('vscode');

const SCHEME = 'jsl-preview';
const PAUSE_MS = 250;

/** @param {unknown} error */
function reason(error) {
  return error instanceof Error ? error.message : String(error);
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
    this.subscriptions = [
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      // Any file may be one that the previewed program uses or embeds.
      vscode.workspace.onDidSaveTextDocument(() => this.refreshSoon()),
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
    const document = await this.setLanguage(await vscode.workspace.openTextDocument(uri));
    await vscode.window.showTextDocument(document, {
      viewColumn: vscode.ViewColumn.Beside,
      preserveFocus: true,
      preview: false,
    });
  }

  /** @param {vscode.Uri} uri */
  async provideTextDocumentContent(uri) {
    const [source, target] = JSON.parse(uri.query);
    try {
      const { text, language } = await this.execute('jsl.preview', source, target);
      if ((await vscode.languages.getLanguages()).includes(language)) this.languageOfTarget.set(target, language);
      return text;
    } catch (error) {
      return `No output for ${target}: ${reason(error)}\n`;
    }
  }

  /** @param {vscode.TextDocument} document */
  async setLanguage(document) {
    const language = this.languageOfTarget.get(JSON.parse(document.uri.query)[1]);
    if (!language || language === document.languageId) return document;
    return vscode.languages.setTextDocumentLanguage(document, language);
  }

  refreshSoon() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === SCHEME) this.changed.fire(uri);
    }, PAUSE_MS);
  }

  dispose() {
    clearTimeout(this.timer);
    for (const subscription of this.subscriptions) subscription.dispose();
  }
}

module.exports = { Preview, reason };

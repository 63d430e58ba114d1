// Usage: node extension_host.js EXTENSION_FOLDER WORKSPACE_FOLDER trusted|untrusted JSL_PATH
// Activates the extension against a stand-in for the `vscode` module, with the real client library and the real
// server, uses it as a person would, and prints what they would see as JSON.
'use strict';

const Module = require('module');
const path = require('path');
const { pathToFileURL } = require('url');

const [extension, folder, trust, jslPath] = process.argv.slice(2);
const settings = { path: jslPath, cluster: '', target: '', defines: { n: '3' } };
const seen = { errors: [] };
const commands = new Map();
const disposable = { dispose() {} };
let provider, diagnostics;

class EventEmitter {
  listeners = new Set();
  event = (listener, self) => {
    const bound = listener.bind(self);
    this.listeners.add(bound);
    return { dispose: () => this.listeners.delete(bound) };
  };
  fire(value) { return Promise.all([...this.listeners].map((listener) => listener(value))); }
  dispose() {}
}

class Uri {
  static from(parts) { return Object.assign(new Uri(), parts); }
  static file(file) { return Uri.from({ scheme: 'file', path: file }); }
  static parse(text) { return Uri.file(decodeURI(new URL(text).pathname)); }
  get fsPath() { return this.path; }
  toString() { return this.scheme === 'file' ? pathToFileURL(this.path).href : `${this.scheme}:${this.path}`; }
}

/** What is not given is a class, or registers something that is never called. */
function lenient(members) {
  const stand = (name) => (/^[A-Z]/.test(name) ? class {} : () => disposable);
  return new Proxy(members, { get: (given, name) => (name in given ? given[name] : (given[name] = stand(name))) });
}

const source = {
  uri: Uri.file(path.join(folder, 'a.jsl')),
  languageId: 'jsl',
  version: 1,
  text: 'job a { core n; run old }\nparam n = 1\n',
  getText: () => source.text,
};
const edited = new EventEmitter(), configured = new EventEmitter();
const documents = [source];

const vscode = lenient({
  __esModule: false,
  version: '1.82.0',
  EventEmitter,
  Uri,
  CodeActionKind: { Empty: { append() { return this; } } },
  Disposable: class { dispose() {} },
  DiagnosticSeverity: { Error: 0, Warning: 1, Information: 2, Hint: 3 },
  Diagnostic: class { constructor(range, message) { this.message = message; } },
  CancellationTokenSource: class { token = { onCancellationRequested: () => disposable }; cancel() {} dispose() {} },
  env: { appName: 'test', language: 'en' },
  commands: {
    registerCommand(name, action) {
      if (commands.has(name)) throw new Error(`command '${name}' already exists`);
      commands.set(name, action);
      return { dispose: () => commands.delete(name) };
    },
  },
  languages: lenient({
    match: (_, document) => Number(document.languageId === 'jsl'),
    getLanguages: async () => ['json', 'yaml', 'shellscript'],
    setTextDocumentLanguage: async (document, languageId) => Object.assign(document, { languageId }),
    createDiagnosticCollection: () => lenient({ set: (_, found) => { diagnostics = found; } }),
  }),
  window: lenient({
    activeTextEditor: { document: source },
    tabGroups: lenient({ all: [] }),
    createOutputChannel: () => lenient({}),
    showErrorMessage: async (message) => { seen.errors.push(message); },
    showQuickPick: async (choices) => choices.find(({ label }) => label === 'v1'),
  }),
  workspace: lenient({
    isTrusted: trust === 'trusted',
    workspaceFolders: [{ name: 'folder', uri: Uri.file(folder) }],
    textDocuments: documents,
    notebookDocuments: [],
    getConfiguration: () => ({ get: (name, otherwise) => settings[name] ?? otherwise }),
    createFileSystemWatcher: () => lenient({}),
    onDidChangeTextDocument: edited.event,
    onDidChangeConfiguration: configured.event,
    registerTextDocumentContentProvider(_, given) {
      provider = given;
      provider.onDidChange(async (uri) => { documents[1].text = await provider.provideTextDocumentContent(uri); });
      return disposable;
    },
    async openTextDocument(uri) {
      documents[1] = { uri, languageId: 'plaintext', text: await provider.provideTextDocumentContent(uri) };
      return documents[1];
    },
  }),
});

async function until(condition) {
  for (const deadline = Date.now() + 10000; !condition(); await new Promise((wake) => setTimeout(wake, 10)))
    if (Date.now() > deadline) throw new Error(`timed out waiting for ${condition}`);
}

async function previewAfter(action) {
  const before = documents[1]?.text;
  await action();
  await until(() => documents[1].text !== before);
  return documents[1].text;
}

function replace(old, text) {
  const at = (character) => ({ line: 0, character });
  const start = source.text.indexOf(old);
  Object.assign(source, { text: source.text.replace(old, text), version: source.version + 1 });
  const range = { start: at(start), end: at(start + old.length) };
  return edited.fire({ document: source, contentChanges: [{ range, rangeLength: old.length, text }] });
}

function configure(name, value) {
  settings[name] = value;
  return configured.fire({ affectsConfiguration: (section) => ['jsl', `jsl.${name}`].includes(section) });
}

async function use() {
  seen.commands = [...commands.keys()];
  seen.first = await previewAfter(commands.get('jsl.showPreview'));
  seen.language = documents[1].languageId;
  seen.edited = await previewAfter(() => replace('old', 'new'));
  seen.configured = await previewAfter(() => configure('defines', { n: '5' }));
  await commands.get('jsl.restartServer')();
  seen.broken = await previewAfter(() => replace('core', 'croe'));
  await until(() => diagnostics?.some(({ message }) => message.includes('croe')));
}

async function main() {
  const load = Module._load;
  Module._load = (name, ...rest) => (name === 'vscode' ? vscode : load(name, ...rest));
  const { activate, deactivate } = require(extension);
  await activate({ subscriptions: [] });
  if (!seen.errors.length) await use();
  await deactivate();
  process.stdout.write(JSON.stringify(seen), () => process.exit());
}

main();

import * as monaco from "monaco-editor";

// With `?textarea`, the editor takes its keys as earlier releases do.
self.MonacoEnvironment = { getWorker: () => new Worker("/monaco-worker.js") };
app.style.height = "300px";
const editor = monaco.editor.create(app, {
  value: "one\ntwo",
  language: "python",
  editContext: location.search !== "?textarea",
});
window.state = { get text() { return editor.getValue(); } };

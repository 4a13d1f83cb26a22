import { EditorView, basicSetup } from "codemirror";

const height = EditorView.theme({ "&": { height: "300px" } });
const editor = new EditorView({ doc: "one\ntwo", extensions: [basicSetup, height], parent: app });
window.state = { get text() { return editor.state.doc.toString(); } };

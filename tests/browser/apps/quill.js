import Quill from "quill";
import "quill/dist/quill.snow.css";

const editor = new Quill(app, { theme: "snow" });
editor.setText("one\ntwo");
window.state = {
  get text() { return editor.getText().trimEnd(); },
  get html() { return editor.getSemanticHTML(); },
};

import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";

const terminal = new Terminal({ rows: 8 });
terminal.open(app);
terminal.write("$ ");
window.state = { keys: "" };
terminal.onData((keys) => {
  window.state.keys += keys;
  terminal.write(keys.replaceAll("\r", "\r\nDone\r\n$ "));
});

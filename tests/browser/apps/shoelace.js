import "@shoelace-style/shoelace/dist/themes/light.css";
import "@shoelace-style/shoelace/dist/shoelace.js";
import { CITIES } from "./state.js";

const options = CITIES.map((it) => `<sl-option value=${it}>${it}</sl-option>`).join("");
app.innerHTML = `
  <sl-input name=name label=Name></sl-input>
  <sl-select name=city label=City>${options}</sl-select>
  <sl-switch name=alerts>Alerts</sl-switch>
  <sl-checkbox name=agreed>Agreed</sl-checkbox>
  <sl-range name=volume label=Volume></sl-range>
  <sl-details summary=Terms>No refunds</sl-details>
  <sl-button onclick="sure.show()">Remove</sl-button>
  <sl-dialog id=sure label=Sure?><sl-button onclick="sure.hide()">Keep</sl-button></sl-dialog>`;
app.addEventListener("sl-change", ({ target }) => {
  window.state[target.name] = target.checked ?? target.value;
});

import { Checkbox, DropdownMenu, Select, Slider, Switch } from "radix-ui";
import { createRoot } from "react-dom/client";
import { CITIES } from "./state.js";

const keep = (name) => (value) => (window.state[name] = value);
const box = { display: "block", width: 24, height: 24, background: "gray" };

createRoot(document.getElementById("app")).render(
  <form>
    <Select.Root name="city" onValueChange={keep("city")}>
      <Select.Trigger aria-label="City"><Select.Value placeholder="Choose" /></Select.Trigger>
      <Select.Portal>
        <Select.Content style={{ background: "white" }}>
          <Select.Viewport>
            {CITIES.map((it) => <Select.Item key={it} value={it}><Select.ItemText>{it}</Select.ItemText></Select.Item>)}
          </Select.Viewport>
        </Select.Content>
      </Select.Portal>
    </Select.Root>
    <Switch.Root name="alerts" aria-label="Alerts" style={box} onCheckedChange={keep("alerts")} />
    <Checkbox.Root name="agreed" aria-label="Agreed" style={box} onCheckedChange={keep("agreed")} />
    <Slider.Root name="volume" defaultValue={[30]} step={5} onValueCommit={keep("volume")}
      style={{ position: "relative", display: "flex", width: 200, height: 24 }}>
      <Slider.Track style={{ flexGrow: 1 }} />
      <Slider.Thumb aria-label="Volume" style={box} />
    </Slider.Root>
    <DropdownMenu.Root>
      <DropdownMenu.Trigger>Actions</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content>
          {["Rename", "Delete", "Share"].map((it) => (
            <DropdownMenu.Item key={it} onSelect={() => keep("action")(it)}>{it}</DropdownMenu.Item>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  </form>,
);

import * as M from "@mui/material";
import { AdapterDayjs } from "@mui/x-date-pickers/AdapterDayjs";
import { DatePicker } from "@mui/x-date-pickers/DatePicker";
import { LocalizationProvider } from "@mui/x-date-pickers/LocalizationProvider";
import { createRoot } from "react-dom/client";
import { CITIES, useField } from "./state.js";

function App() {
  const [city, setCity] = useField("city", null);
  const [name, setName] = useField("name", "");
  const [plan, setPlan] = useField("plan", "free");
  const [tags, setTags] = useField("tags", ["Oslo"]);
  const [, setVolume] = useField("volume", 30);
  const [alerts, setAlerts] = useField("alerts", false);
  const [, setDay] = useField("day", null);
  const [stars, setStars] = useField("stars", 1);
  const [open, setOpen] = useField("open", false);
  return (
    <M.Stack spacing={2} width={400}>
      <M.Autocomplete options={CITIES} value={city} onChange={(_, it) => setCity(it)}
        renderInput={(props) => <M.TextField {...props} label="City" />} />
      <M.TextField label="Name" value={name} onChange={(event) => setName(event.target.value)} />
      <M.TextField select label="Plan" value={plan} onChange={(event) => setPlan(event.target.value)}>
        <M.MenuItem value="free">Free<small style={{ display: "block" }}>For one</small></M.MenuItem>
        <M.MenuItem value="team">Team<small style={{ display: "block" }}>For many</small></M.MenuItem>
      </M.TextField>
      <M.TextField select label="Tags" value={tags} slotProps={{ select: { multiple: true } }}
        onChange={(event) => setTags(event.target.value)}>
        {CITIES.map((it) => <M.MenuItem key={it} value={it}>{it}</M.MenuItem>)}
      </M.TextField>
      <M.Slider aria-label="Volume" defaultValue={30} onChangeCommitted={(_, it) => setVolume(it)} />
      <M.FormControlLabel label="Alerts"
        control={<M.Switch checked={alerts} onChange={(_, it) => setAlerts(it)} />} />
      <LocalizationProvider dateAdapter={AdapterDayjs}>
        <DatePicker label="Start" onChange={(it) => setDay(it?.format("YYYY-MM-DD"))} />
      </LocalizationProvider>
      <M.Rating value={stars} onChange={(_, it) => setStars(it)} />
      <M.Button onClick={() => setOpen(true)}>Remove</M.Button>
      <M.Dialog open={open}>
        <M.DialogTitle>Are you sure?</M.DialogTitle>
        <M.Button onClick={() => setOpen(false)}>Keep</M.Button>
      </M.Dialog>
    </M.Stack>
  );
}

createRoot(document.getElementById("app")).render(<App />);

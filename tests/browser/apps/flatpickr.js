import flatpickr from "flatpickr";
import "flatpickr/dist/flatpickr.css";

app.innerHTML = "<p>1<p>2</p><input placeholder=Day>";
window.state = {};
flatpickr("input", {
  defaultDate: "2024-12-15",
  minDate: "2024-09-01",
  onChange: (_, day) => (window.state.day = day),
});

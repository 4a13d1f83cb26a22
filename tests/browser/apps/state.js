// Each app keeps what it has taken in `window.state`, by which the tests judge it.
import { useState } from "react";

window.state = {};

export function useField(name, initial) {
  const [value, setValue] = useState(initial);
  window.state[name] = value;
  return [value, setValue];
}

export const CITIES = ["Cairo", "Lima", "Limassol", "Oslo", "Quito"];
export const ITEMS = Array.from({ length: 300 }, (_, index) => `Item ${index + 1}`);

import { Checkbox, DatePicker, Form, InputNumber, Radio, Select, Slider, Switch } from "antd";
import { createRoot } from "react-dom/client";
import { CITIES, ITEMS } from "./state.js";

const optionsOf = (labels) => labels.map((label, value) => ({ label, value }));
const search = { optionFilterProp: "label" };

function App() {
  return (
    <Form style={{ width: 400 }} onFinish={() => (window.state.sent = true)}
      onValuesChange={(changed) => Object.assign(window.state, changed)}>
      <Form.Item name="city" label="City"><Select showSearch={search} options={optionsOf(CITIES)} /></Form.Item>
      <Form.Item name="item" label="Item"><Select options={optionsOf(ITEMS)} /></Form.Item>
      <Form.Item name="stops" label="Stops"><Select mode="multiple" showSearch={search} options={optionsOf(CITIES)} /></Form.Item>
      <Form.Item name="day" label="Day" normalize={(it) => it && Object.assign(it, { toJSON: () => it.format("YYYY-MM-DD") })}>
        <DatePicker />
      </Form.Item>
      <Form.Item name="volume" label="Volume"><Slider ariaLabelForHandle="Volume" /></Form.Item>
      <Form.Item name="seats" label="Seats"><InputNumber /></Form.Item>
      <Form.Item name="alerts" label="Alerts"><Switch /></Form.Item>
      <Form.Item name="size"><Radio.Group optionType="button" options={["Small", "Large"]} /></Form.Item>
      <Form.Item name="agreed" valuePropName="checked"><Checkbox>Agreed</Checkbox></Form.Item>
      <button>Send</button>
    </Form>
  );
}

createRoot(document.getElementById("app")).render(<App />);

import { AllCommunityModule, ModuleRegistry, createGrid } from "ag-grid-community";

window.state = {};
ModuleRegistry.registerModules([AllCommunityModule]);
app.style.height = "400px";
createGrid(app, {
  columnDefs: [{ field: "order" }, { field: "amount", editable: true }],
  rowData: Array.from({ length: 500 }, (_, index) => ({ order: `Order ${index + 1}`, amount: index })),
  onCellValueChanged: ({ data }) => (window.state[data.order] = data.amount),
});

import L from "leaflet";
import "leaflet/dist/leaflet.css";

app.style.cssText = "width: 600px; height: 400px";
const map = L.map(app, { crs: L.CRS.Simple, inertia: false }).setView([0, 0], 0);
L.marker([50, 50], { title: "Depot", icon: L.divIcon() }).addTo(map).bindPopup("Open until six");
window.state = {
  get zoom() { return map.getZoom(); },
  get center() { return [map.getCenter().lng, map.getCenter().lat].map(Math.round); },
};
map.on("click", ({ latlng }) => (window.state.clicked = [latlng.lng, latlng.lat].map(Math.round)));

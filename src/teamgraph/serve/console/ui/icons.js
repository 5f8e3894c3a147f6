// Line icons on a grid of 16.

const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2Z";
const PATHS = {
  alert: "M8 2.2 14.3 13.3H1.7ZM8 6.5v3M8 11.4v.1",
  check: "m3 8.5 3.2 3.2L13 4.8",
  chevron: "m6 4 4 4-4 4",
  clock: `${RING}M8 4.8V8l2.2 1.4`,
  close: "m4 4 8 8M12 4l-8 8",
  copy: "M5.5 5.5h8v8h-8ZM10.5 5.5v-3h-8v8h3",
  down: "m4 6 4 4 4-4",
  download: "M8 2.5v8M4.5 7.2 8 10.7l3.5-3.5M3 13.5h10",
  inbox: "M2 9l1.8-6h8.4L14 9v4H2ZM2 9h3.5l1 1.8h3l1-1.8H14",
  leave: "M6.5 2.5H3v11h3.5M6.5 8h7M11 5.2 13.8 8 11 10.8",
  member: "M8 2.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5ZM3 13.5c0-4.7 10-4.7 10 0",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  model: "M8 2c.5 3.8 2.2 5.5 6 6-3.8.5-5.5 2.2-6 6-.5-3.8-2.2-5.5-6-6 3.8-.5 5.5-2.2 6-6Z",
  note: "m8 4 4 4-4 4-4-4Z",
  plus: "M8 3v10M3 8h10",
  send: "M8 13V3M3.5 7.5 8 3l4.5 4.5",
  theme: `${RING}M8 2v12M8 5h5M8 8h6M8 11h5`,
  timeline: "M2.5 4h6M5.5 8h8M4 12h6",
  tool: "M5.5 4.5 2 8l3.5 3.5M10.5 4.5 14 8l-3.5 3.5",
  up: "m4 10 4-4 4 4",
};

export const SVG = "http://www.w3.org/2000/svg";

export function icon(name) {
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", "0 0 16 16");
  picture.setAttribute("class", "icon");
  picture.setAttribute("aria-hidden", "true");
  picture.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return picture;
}

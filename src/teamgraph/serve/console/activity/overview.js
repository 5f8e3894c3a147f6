// A picture that is shrunk to fit has text too small to read, so each box also gets its name alone, drawn large.

import { SVG } from "../ui/icons.js";

const NAME_PX = 13;
const MARGIN = 12;
// A name is cut before it gets smaller than the first. The second is what a team's header has room for.
const [SMALLEST, LARGEST] = [17, 28];

/** Gives a function that sizes the names for the scale at which the picture is shown. */
export function addOverview(boxes) {
  const labels = boxes.map(label);
  return (scale) => {
    for (const { text, fits } of labels) text.setAttribute("font-size", Math.min(NAME_PX / scale, fits, LARGEST));
  };
}

function label(box) {
  const lines = [];
  for (let next = box.nextElementSibling; next?.localName === "text"; next = next.nextElementSibling) lines.push(next);
  for (const line of lines) line.classList.add("detail");
  box.appendChild(document.createElementNS(SVG, "title")).textContent = lines
    .map((line) => line.textContent)
    .join("\n");

  const [x, y, width, height] = ["x", "y", "width", "height"].map((name) => Number(box.getAttribute(name)));
  const room = width - 2 * MARGIN;
  const holdsOthers = box.hasAttribute("fill-opacity");
  const text = document.createElementNS(SVG, "text");
  text.textContent = shortened(JSON.parse(box.dataset.path).at(-1), room / SMALLEST);
  text.setAttribute("class", holdsOthers ? "overview" : "overview centred");
  text.setAttribute("x", holdsOthers ? x + MARGIN : x + width / 2);
  text.setAttribute("y", holdsOthers ? y + MARGIN + LARGEST / 2 : y + height / 2);
  box.after(text);
  return { text, fits: room / ems(text.textContent) };
}

function shortened(name, most) {
  const characters = [...name];
  if (ems(name) <= most) return name;
  while (ems(characters.join("")) > most - 1) characters.pop();
  return `${characters.join("")}…`;
}

/** An estimate, since text in a hidden pane cannot be measured. */
function ems(text) {
  return [...text].reduce(
    (sum, character) => sum + (character > "\u2e7f" ? 1 : /[A-Zmw]/.test(character) ? 0.8 : 0.56),
    0,
  );
}

// The controls and the counts. All text goes in as text nodes, since the name comes from the user's file.

const cloud = JSON.parse(byId("cloud").textContent);
const count = (number) => number.toLocaleString("en-GB");
const percent = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "–");
const thresholdAt = (stop) => String(Number(cloud.stops[stop].threshold.toPrecision(4)));

const LEGENDS = {
  Deviation: cloud.scale && {},
  Label: cloud.points.level && { sharp: "sharp", rim: "on an open rim" },
  Score: cloud.points.level && { plain: "0", middling: "the threshold", sharp: "1" },
  LGD: cloud.points.lgd && { w0: "w0, fine", w1: "w1", w2: "w2, coarse" },
  Truth: cloud.points.truth && { sharp: "sharp in the file's labels" },
  Errors: cloud.points.truth && { hit: "hit", miss: "miss", alarm: "false alarm" },
  Face: cloud.points.face && { plain: "on no face" },
};

function describeCloud() {
  const { name, rows, finite, shown, sharp_shown, stops, start, wireframe } = cloud;
  document.title = byId("name").textContent = name;
  const sharp = stops[start].sharp, ofSharp = sharp_shown === sharp ? "all" : `${count(sharp_shown)} of the`;
  const isScored = Boolean(cloud.points.level);
  const withSharp = isScored ? `, with ${ofSharp} ${count(sharp)} that are sharp at ${thresholdAt(start)}` : "";
  const thinned = `${count(shown)} of ${count(rows)} points are shown${withSharp}. Counts are of the whole cloud.`;
  const skipped = finite < rows ? ` Rows that are not finite, and not drawn: ${count(rows - finite)}.` : "";
  byId("shown").textContent = (shown < finite ? thinned : `All ${count(shown)} points are shown.`) + skipped;

  for (const [id, { count: number }] of Object.entries(wireframe)) {
    const row = byId(id).parentElement;
    row.querySelector("i").style.background = COLOURS[id];
    row.querySelector("output").textContent = count(number);
    byId(id).disabled = number === 0;
    row.hidden = !isScored;
  }
  byId("scored").hidden = byId("traced").hidden = !isScored;
  byId("model").parentElement.hidden = !cloud.mesh;
  byId("traced").textContent = `Curves were traced at ${thresholdAt(start)}, and do not follow the slider.`;
}

function showCounts(stop) {
  const { sharp, hits } = cloud.stops[stop], { rows, truly_sharp } = cloud;
  const figures = {
    Sharp: `${count(sharp)} (${percent(sharp, rows)})`,
    ...(cloud.points.truth && {
      Hits: count(hits),
      Misses: count(truly_sharp - hits),
      "False alarms": count(sharp - hits),
      Precision: percent(hits, sharp),
      Recall: percent(hits, truly_sharp),
      "Sharp F1": percent(2 * hits, sharp + truly_sharp),
    }),
  };
  byId("threshold-value").textContent = byId("threshold").ariaValueText = thresholdAt(stop);
  byId("counts").replaceChildren(...terms(Object.entries(figures)));
}

function showLegend(mode) {
  const swatch = (colour) => element("i", { style: `background: ${COLOURS[colour]}` });
  const entry = ([colour, text]) => element("span", {}, swatch(colour), text);
  const legend = mode === "Deviation" ? colourBar(cloud.scale) : Object.entries(LEGENDS[mode]).map(entry);
  byId("legend").replaceChildren(...legend);
}

function setUpControls(drawing) {
  const first = cloud.scale ? "Deviation" : cloud.points.truth ? "Errors" : "Label";
  const choice = (mode) =>
    element("label", {}, element("input", { type: "radio", name: "mode", value: mode, checked: mode === first }), mode);
  byId("modes").append(...MODES.filter((mode) => LEGENDS[mode]).map(choice));
  Object.assign(byId("threshold"), { max: cloud.stops.length - 1, value: cloud.start });
  const resetView = () => {
    [byId("size").value, byId("cut").value, byId("walls").checked] = [1, cloud.cut, cloud.cut > 0];
  };
  resetView();

  const update = () => {
    const mode = byId("modes").querySelector(":checked").value, stop = byId("threshold").valueAsNumber;
    Object.assign(drawing.settings, { mode: MODES.indexOf(mode), stop, model: byId("model").value });
    for (const id of ["size", "cut"]) drawing.settings[id] = byId(id).valueAsNumber;
    for (const id of ["points", "creases", "rims", "corners", "walls"]) drawing.settings[id] = byId(id).checked;
    showLegend(mode);
    showCounts(stop);
    drawing.redraw();
  };
  document.addEventListener("input", update);
  update();

  byId("up").append(...cloud.stands.map(({ name }, value) => element("option", { value }, name)));
  byId("up").onchange = ({ target }) => drawing.stand(Number(target.value));
  byId("model").onchange = () => drawing.reset();
  byId("reset").onclick = () => {
    resetView();
    update();
    drawing.reset();
  };
}

const HINT = "Drag or arrow keys: turn · scroll, pinch or + −: zoom · right-drag, two fingers or Shift: pan · " +
  "click, tap or Enter: measure · double-click: centre";
const STEERING = {
  ArrowLeft: [-1, 0, 0], ArrowRight: [1, 0, 0], ArrowUp: [0, 1, 0], ArrowDown: [0, -1, 0],
  "+": [0, 0, 1], "=": [0, 0, 1], "-": [0, 0, -1],
};

function setUpCanvas(drawing, measuring) {
  const canvas = drawing.renderer.domElement, { picker } = measuring;
  byId("status").textContent = HINT;
  let pressed, earlier;
  canvas.addEventListener("pointerdown", (event) => (pressed = event));
  canvas.onclick = ({ offsetX, offsetY, clientX, clientY, detail }) => {
    // The end of a drag is no click, and nor is the second half of a double one.
    if (detail > 1 || Math.hypot(clientX - pressed.clientX, clientY - pressed.clientY) > 4) return;
    earlier = measuring.picks;
    measuring.add(picker.pick(offsetX, offsetY));
  };
  canvas.ondblclick = ({ offsetX, offsetY }) => {
    const pick = picker.place(offsetX, offsetY), axes = pick && measuring.coordinates(pick.feature.point);
    measuring.picks = earlier ?? [];
    measuring.add(pick);
    if (pick) drawing.centreOn(pick.at);
    byId("status").textContent = axes?.map((axis) => axis.join(" ")).join(", ") ?? HINT;
  };
  canvas.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in STEERING) drawing.steer(STEERING[event.key], event.shiftKey);
    else if (event.key === "Enter") measuring.add(picker.pick(canvas.clientWidth / 2, canvas.clientHeight / 2));
    else if (event.key === "Escape") measuring.add();
    else return;
    event.preventDefault();
  };
}

describeCloud();
// The report takes its room before the first view is framed.
showReport(cloud, (face) => measuring.add(measuring.picker.face(face)));
const drawing = new Drawing(document.querySelector("canvas"), cloud), measuring = new Measuring(drawing);
// For scripts that drive the page.
window.drawing = drawing;
setUpControls(drawing);
setUpCanvas(drawing, measuring);

// The controls and the counts. All text goes in as text nodes, since the name comes from the user's file.

const byId = (id) => document.getElementById(id);
const cloud = JSON.parse(byId("cloud").textContent);
const count = (number) => number.toLocaleString("en-GB");
const percent = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "–");
const thresholdAt = (stop) => String(Number(cloud.stops[stop].threshold.toPrecision(4)));

const LEGENDS = {
  Label: { sharp: "sharp", rim: "on an open rim" },
  Score: { plain: "0", middling: "the threshold", sharp: "1" },
  LGD: cloud.points.lgd && { w0: "w0, fine", w1: "w1", w2: "w2, coarse" },
  Truth: cloud.points.truth && { sharp: "sharp in the file's labels" },
  Errors: cloud.points.truth && { hit: "hit", miss: "miss", alarm: "false alarm" },
  Face: cloud.points.face && { plain: "on no face" },
};

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function describeCloud() {
  const { name, rows, finite, shown, sharp_shown, stops, start, wireframe } = cloud;
  document.title = byId("name").textContent = name;
  const sharp = stops[start].sharp, ofSharp = sharp_shown === sharp ? "all" : `${count(sharp_shown)} of the`;
  const thinned = `${count(shown)} of ${count(rows)} points are shown, with ${ofSharp} ${count(sharp)} ` +
    `that are sharp at ${thresholdAt(start)}. Counts are of the whole cloud.`;
  const skipped = finite < rows ? ` Rows that are not finite, and not drawn: ${count(rows - finite)}.` : "";
  byId("shown").textContent = (shown < finite ? thinned : `All ${count(shown)} points are shown.`) + skipped;

  for (const [id, { count: number }] of Object.entries(wireframe)) {
    const row = byId(id).parentElement;
    row.querySelector("i").style.background = COLOURS[id];
    row.querySelector("output").textContent = count(number);
    byId(id).disabled = number === 0;
  }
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
  byId("counts").replaceChildren(
    ...Object.entries(figures).flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]),
  );
}

function showLegend(mode) {
  const swatch = (colour) => element("i", { style: `background: ${COLOURS[colour]}` });
  const entry = ([colour, text]) => element("span", {}, swatch(colour), text);
  byId("legend").replaceChildren(...Object.entries(LEGENDS[mode]).map(entry));
}

function setUpControls(drawing) {
  const first = cloud.points.truth ? "Errors" : "Label";
  const choice = (mode) =>
    element("label", {}, element("input", { type: "radio", name: "mode", value: mode, checked: mode === first }), mode);
  byId("modes").append(...MODES.filter((mode) => LEGENDS[mode]).map(choice));
  Object.assign(byId("threshold"), { max: cloud.stops.length - 1, value: cloud.start });
  byId("cut").value = cloud.cut;
  byId("walls").checked = cloud.cut > 0;

  const update = () => {
    const mode = byId("modes").querySelector(":checked").value, stop = byId("threshold").valueAsNumber;
    Object.assign(drawing.settings, { mode: MODES.indexOf(mode), stop });
    for (const id of ["size", "cut"]) drawing.settings[id] = byId(id).valueAsNumber;
    for (const id of ["points", "creases", "rims", "corners", "walls"]) drawing.settings[id] = byId(id).checked;
    showLegend(mode);
    showCounts(stop);
    drawing.redraw();
  };
  document.addEventListener("input", update);
  update();

  byId("up").onchange = ({ target }) => drawing.stand(target.value.split(",").map(Number));
  byId("reset").onclick = () => drawing.reset();
  const hint = "Drag to orbit · scroll to zoom · right-drag to pan · double-click to centre on a point";
  // Positions are good to about a ten-millionth of the frame.
  const decimals = Math.min(Math.max(Math.floor(6.5 - Math.log10(cloud.unit)), 0), 20);
  byId("status").textContent = hint;
  drawing.renderer.domElement.ondblclick = ({ offsetX, offsetY }) => {
    const point = drawing.focus(offsetX, offsetY);
    byId("status").textContent = point?.map((value) => value.toFixed(decimals)).join(", ") ?? hint;
  };
}

describeCloud();
setUpControls(new Drawing(document.querySelector("canvas"), cloud));

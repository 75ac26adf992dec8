// Deviations: their colour bar under their histogram, and the report.

function colourBar({ colours, counts, labels, tolerance }) {
  // Logarithmic, or a dent would not show beside the faces that are right.
  const most = Math.log1p(Math.max(...counts, 1));
  const column = (colour, step) => element("span", {
    title: `${counts[step].toLocaleString("en-GB")} points`,
    style: `background: rgb(${colour}); height: ${12 + (48 * Math.log1p(counts[step])) / most}px`,
  });
  const note = `Heights are logarithmic. ${tolerance ? `Green is within ±${tolerance}, and grey` : "Grey is"} on no face.`;
  return [
    element("div", { id: "histogram", role: "img", ariaLabel: "Histogram of the deviations" }, ...colours.map(column)),
    element("div", { id: "ticks" }, ...labels.map((label) => element("span", {}, label))),
    element("p", {}, note),
  ];
}

/** A click on a row picks its face. */
function showReport({ report: [whole, faces, bores], warnings }, pickFace) {
  byId("report").hidden = !whole;
  if (!whole) return;
  const table = (title, { header, rows }) => {
    const row = (cells) => {
      const pick = element("button", { onclick: () => pickFace(parseInt(cells[0])) }, cells[0]);
      const rest = cells.slice(1).map((cell) => element("td", {}, cell));
      return element("tr", { className: cells.includes("FAIL") ? "failed" : "" }, element("td", {}, pick), ...rest);
    };
    const failedFirst = rows.toSorted((a, b) => b.includes("FAIL") - a.includes("FAIL"));
    const head = element("tr", {}, ...header.map((name) => element("th", {}, name)));
    const all = element("table", {}, head, ...failedFirst.map(row));
    return element("details", { open: true, hidden: !rows.length }, element("summary", {}, title), all);
  };
  const figures = whole.header.map((name, column) => [name, whole.rows[0][column]]);
  const verdict = Object.fromEntries(figures).verdict ?? "";
  byId("report").append(
    element("h2", {}, "Report", element("output", { id: "verdict", className: verdict === "FAIL" ? "failed" : "" }, verdict)),
    ...warnings.map((warning) => element("p", {}, `Warning: ${warning}.`)),
    element("dl", {}, ...terms(figures.filter(([name]) => name !== "verdict"))),
    table("Bores", bores),
    table("Faces", faces),
  );
}

// Two picks, their sizes, and what lies between them. A feature is a plane, a line or a point to be measured from.

/** Two things that are this near to parallel, in degrees, have a distance. */
const PARALLEL = 2;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const byId = (id) => document.getElementById(id);
const terms = (pairs) => pairs.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);

/** The distance from a place to a feature. */
function distanceTo({ point, normal, axis }, place) {
  const way = place.clone().sub(point);
  return normal ? Math.abs(way.dot(normal)) : axis ? way.cross(axis).length() : way.length();
}

/** The angle between two features if both have a direction, and their distance if that is the same all along. */
function between(a, b) {
  const [u, v] = [a, b].map(({ normal, axis }) => normal ?? axis);
  if (!u || !v) return [["distance", u ? distanceTo(a, b.point) : distanceTo(b, a.point)]];
  const acute = (Math.atan2(u.clone().cross(v).length(), Math.abs(u.dot(v))) * 180) / Math.PI;
  const areAlike = !a.normal === !b.normal, angle = areAlike ? acute : 90 - acute;
  if (angle > PARALLEL) return [["angle", angle]];
  const distances = [distanceTo(a, b.point), distanceTo(b, a.point)];
  return [["distance", areAlike ? (distances[0] + distances[1]) / 2 : distances[a.normal ? 0 : 1]], ["angle", angle]];
}

class Measuring {
  /** The last two at most. */
  picks = [];

  constructor(drawing) {
    Object.assign(this, { drawing, cloud: drawing.cloud, picker: new Picker(drawing) });
    drawing.afterDrawing = () => this.#placeMarks();
    byId("clear").onclick = () => this.add();
    this.#listBores();
    this.#show();
  }

  /** A third pick starts again, and none clears both. */
  add(pick) {
    const others = this.picks.length === 1 ? this.picks.filter(({ feature }) => feature !== pick?.feature) : [];
    this.picks = pick ? [...others.filter(({ at }) => !at.equals(pick.at)), pick] : [];
    this.#show();
  }

  /** To about a hundred-thousandth of the frame. */
  #text([name, value]) {
    const decimals = Math.min(Math.max(Math.floor(5 - Math.log10(this.cloud.unit)), 0), 20);
    return [name, name.endsWith("angle") ? `${value.toFixed(2)}°` : value.toFixed(decimals)];
  }

  /** In the file's own units. Positions are good to about a ten-millionth of the frame. */
  coordinates([x, y, z]) {
    const decimals = Math.min(Math.max(Math.floor(6.5 - Math.log10(this.cloud.unit)), 0), 20);
    return Object.entries({ x, y, z: z / this.cloud.height_scale }).map(([axis, at]) => [axis, at.toFixed(decimals)]);
  }

  #show() {
    const block = (title, pairs) => element("div", {}, element("h3", {}, title), element("dl", {}, ...terms(pairs)));
    const blocks = this.picks.map(({ name, feature: { point, normal, sizes }, sizes: more = [] }, number) => {
      const place = point && !normal ? this.coordinates(point) : [];
      return block(`${"AB"[number]}: ${name}`, [...[...sizes, ...more].map((size) => this.#text(size)), ...place]);
    });
    if (this.picks.length === 2) {
      const vector = (values) => values && new THREE.Vector3(...values);
      const [a, b] = this.picks.map(({ feature: { point, normal, axis }, at }) =>
        ({ point: vector(point ?? this.drawing.global(at)), normal: vector(normal), axis: vector(axis) }));
      blocks.unshift(block("A to B", between(a, b).map((size) => this.#text(size))));
    }
    byId("picks").replaceChildren(...blocks);
    byId("picks").hidden = byId("clear").disabled = blocks.length === 0;
    const mark = ({ name }, number) => element("span", {}, element("b", {}, `${"AB"[number]}: ${name}`));
    byId("marks").replaceChildren(...this.picks.map(mark));
    this.drawing.highlight(this.picks);
  }

  #placeMarks() {
    this.picks.forEach(({ at }, number) => {
      const { x, y } = this.drawing.onScreen(at), mark = byId("marks").children[number];
      Object.assign(mark, { hidden: Number.isNaN(x), style: `left: ${x}px; top: ${y}px` });
    });
  }

  #listBores() {
    const isBore = ({ kind, same_as }, number) => kind === "bore" && (same_as ?? number) === number;
    const buttons = this.cloud.faces.flatMap((face, number) => {
      if (!isBore(face, number)) return [];
      const diameter = face.sizes.find(([name]) => name === "diameter");
      const text = `bore ${number}: ${diameter ? `⌀ ${this.#text(diameter)[1]}` : "not seen"}`;
      return [element("button", { onclick: () => this.add(this.picker.face(number)), disabled: !diameter }, text)];
    });
    byId("bores").replaceChildren(...buttons);
    byId("bores").parentElement.hidden = buttons.length === 0;
  }
}

// What lies under a place on the canvas: a corner, else a curve, else a point and its face.

/** How near to a corner and to a curve a click must be, in CSS pixels. */
const REACH = { corner: 9, curve: 5 };

class Picker {
  constructor(drawing) {
    Object.assign(this, { drawing, cloud: drawing.cloud });
  }

  /** A pick has a `name`, a `feature` with its sizes, and the place `at` that was picked, in the drawing's frame. */
  pick(left, top) {
    return this.#corner(left, top) ?? this.#curve(left, top) ?? this.point(left, top);
  }

  /** For a double click, which wants a place. */
  place(left, top) {
    return this.#corner(left, top) ?? this.point(left, top, false);
  }

  /** The pick of a face, at its point that is nearest to its centre. */
  face(number) {
    const { face, position } = this.drawing.attributes, { faces } = this.cloud, own = faces[number].same_as ?? number;
    const centre = faces[own].point ? this.drawing.local(faces[own].point) : new THREE.Vector3();
    const row = this.#nearest(centre, (at) => (faces[face.getX(at) - 1]?.same_as ?? face.getX(at) - 1) === own);
    const isRound = row === undefined || faces[own].kind === "bore";
    return this.#ofFace(own, isRound ? centre : new THREE.Vector3().fromBufferAttribute(position, row));
  }

  #ofFace(number, at) {
    const feature = this.cloud.faces[number];
    return { name: `${feature.kind} ${number}`, feature, at, face: number };
  }

  point(left, top, asFace = true) {
    const hit = this.drawing.surfaceAt(left, top), row = hit && this.#nearest(hit.point, () => true);
    if (row === undefined) return undefined;
    const { face, position } = this.drawing.attributes, at = new THREE.Vector3().fromBufferAttribute(position, row);
    const number = (face?.getX(row) ?? 0) - 1, deviation = this.drawing.deviations?.[row];
    const sizes = Number.isFinite(deviation) ? [["deviation here", deviation]] : [];
    const feature = asFace && this.cloud.faces[number];
    if (feature) return { ...this.#ofFace(feature.same_as ?? number, at), sizes };
    return { name: "point", feature: { kind: "point", point: this.drawing.global(at), sizes }, at };
  }

  #nearest(place, isWanted) {
    const { position } = this.drawing.attributes, point = new THREE.Vector3();
    let best, least = Infinity;
    for (let row = 0; row < position.count; row++) {
      const squared = point.fromBufferAttribute(position, row).distanceToSquared(place);
      if (squared < least && isWanted(row)) [best, least] = [row, squared];
    }
    return best;
  }

  #corner(left, top) {
    if (!this.drawing.settings.corners) return undefined;
    const found = this.cloud.wireframe.corners.exact.map((point, number) => {
      const at = this.drawing.local(point), screen = this.drawing.onScreen(at);
      const pick = { name: `corner ${number}`, feature: { kind: "corner", point, sizes: [] }, at };
      return { pick, away: Math.hypot(screen.x - left, screen.y - top) };
    });
    return this.#first(found.filter(({ away }) => away < REACH.corner));
  }

  #curve(left, top) {
    const found = [], { drawing } = this;
    for (const layer of ["creases", "rims"].filter((name) => drawing.settings[name])) {
      let start = 0;
      this.cloud.wireframe[layer].curves.forEach((feature, number) => {
        const ends = drawing.ends[layer].subarray(start, (start += 6 * feature.segments));
        for (let at = 0; at < ends.length; at += 6) {
          const [from, to] = [at, at + 3].map((offset) => new THREE.Vector3().fromArray(ends, offset));
          const { place, away } = this.#along(from, to, left, top);
          const name = `${layer === "rims" ? "rim " : ""}${feature.kind} ${number}`;
          if (away < REACH.curve) found.push({ pick: { name, feature, at: place, ends }, away });
        }
      });
    }
    return this.#first(found);
  }

  /** The place of a segment that is drawn nearest to a place on the canvas. */
  #along(from, to, left, top) {
    const [a, b] = [from, to].map((end) => this.drawing.onScreen(end)), [dx, dy] = [b.x - a.x, b.y - a.y];
    const share = Math.min(Math.max(((left - a.x) * dx + (top - a.y) * dy) / (dx * dx + dy * dy) || 0, 0), 1);
    // Perspective draws the nearer half longer.
    const place = from.lerp(to, (share * a.z) / (share * a.z + (1 - share) * b.z));
    return { place, away: Math.hypot(a.x + share * dx - left, a.y + share * dy - top) };
  }

  /** The nearest of them that can be seen. */
  #first(found) {
    return found.sort((a, b) => a.away - b.away).find(({ pick }) => this.drawing.shows(pick.at))?.pick;
  }
}

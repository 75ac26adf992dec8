// The scene and its camera. The cloud arrives centred on its frame, whose corners lie at a distance of 1.

function decode(Type, base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Type(bytes.buffer);
}

function geometryOf(attributes) {
  const geometry = new THREE.BufferGeometry();
  for (const [name, [Type, base64, width, normalised]] of Object.entries(attributes)) {
    geometry.setAttribute(name, new THREE.BufferAttribute(decode(Type, base64), width, normalised));
  }
  return geometry;
}

const boxOf = ([min, max]) => new THREE.Box3(new THREE.Vector3(...min), new THREE.Vector3(...max));

const segmentsOf = (ends) => new THREE.LineSegmentsGeometry().setPositions(ends);
const DOUBLE_SIDE = 2;

class Drawing {
  /** What is drawn. Call `redraw` after a change. `cut` is the share of the frame's height that is cut off. */
  settings = {
    mode: 0, stop: 0, size: 1, cut: 0, walls: false, points: true, creases: true, rims: true, corners: true,
    model: "under",
  };

  constructor(canvas, cloud) {
    this.cloud = cloud;
    this.renderer = new THREE.WebGLRenderer({ canvas, alpha: true, antialias: true });
    this.renderer.autoClear = false;
    this.renderer.localClippingEnabled = true;
    const filters = { minFilter: THREE.NearestFilter, magFilter: THREE.NearestFilter };
    this.nearest = new THREE.WebGLRenderTarget(1, 1, { ...filters, type: THREE.FloatType });
    this.blended = new THREE.WebGLRenderTarget(1, 1, { ...filters, type: THREE.HalfFloatType, depthBuffer: false });
    this.top = new THREE.Plane(new THREE.Vector3(0, 0, -1));

    this.camera = new THREE.PerspectiveCamera(30);
    this.camera.up.set(0, 0, 1);
    this.controls = new THREE.OrbitControls(this.camera, canvas);
    Object.assign(this.controls, { zoomToCursor: true, minDistance: 1e-4, maxDistance: 200 });
    this.controls.addEventListener("change", () => this.redraw());
    canvas.addEventListener("webglcontextrestored", () => this.redraw());

    this.#build();
    this.#resize();
    this.stand(0);
    new ResizeObserver(() => this.#resize()).observe(canvas);
  }

  #build() {
    const { points, wireframe, stops, mesh } = this.cloud;
    const names = ["projection", "focal", "pixel", "mode", "stop", "size", "top", "openWalls"];
    this.uniforms = {
      ...Object.fromEntries(names.map((name) => [name, {}])),
      lastStop: { value: stops.length - 1 },
      cornerSize: { value: wireframe.corners.size },
      picked: { value: new THREE.Vector2(-1, -1) },
      nearest: { value: this.nearest.texture },
      blended: { value: this.blended.texture },
    };
    const shader = (vertexShader, fragmentShader, options) =>
      new THREE.ShaderMaterial({ vertexShader, fragmentShader, uniforms: this.uniforms, ...options });
    this.ends = { picked: [] };
    for (const name of ["creases", "rims"]) this.ends[name] = decode(Float32Array, wireframe[name].ends);
    const lines = (name, linewidth = 2) => new THREE.LineSegments2(
      segmentsOf(this.ends[name]),
      new THREE.LineMaterial({ color: COLOURS[name], linewidth, clippingPlanes: [this.top] }),
    );
    const discs = geometryOf({
      position: [Float32Array, points.position, 3],
      normal: [Int8Array, points.normal, 3, true],
      radius: [Float32Array, points.radius, 1],
      ...(points.level && { level: [Uint8Array, points.level, 1], rim: [Uint8Array, points.rim, 1] }),
      ...(points.truth && { truth: [Uint8Array, points.truth, 1] }),
      ...(points.face && { face: [Uint16Array, points.face, 1] }),
      ...(points.lgd && { lgd: [Uint8Array, points.lgd, 3, true] }),
    });
    this.attributes = discs.attributes;
    // Faces that are picked as one are lit as one.
    discs.attributes.face?.array.forEach((own, at, all) => (all[at] = (this.cloud.faces[own - 1]?.same_as ?? own - 1) + 1));
    if (points.deviation) discs.setAttribute("deviation", this.#paint());
    const adding = { blending: THREE.CustomBlending, blendSrc: THREE.OneFactor, blendDst: THREE.OneFactor };
    this.layers = {
      nearest: new THREE.Points(discs, shader(DISC_VERTEX, DISC_FRAGMENT)),
      blended: new THREE.Points(discs, shader(DISC_VERTEX, DISC_FRAGMENT, { defines: { BLEND: 1 }, ...adding })),
      surface: new THREE.Mesh(new THREE.PlaneGeometry(2, 2), shader(SCREEN_VERTEX, SURFACE_FRAGMENT)),
      dots: new THREE.Points(discs, shader(DOT_VERTEX, DOT_FRAGMENT, { depthWrite: false })),
      creases: lines("creases"),
      rims: lines("rims"),
      picked: lines("picked", 5),
      corners: new THREE.Points(
        geometryOf({ position: [Float32Array, wireframe.corners.position, 3] }),
        shader(CORNER_VERTEX, DOT_FRAGMENT, { defines: { OUTLINE: 1 } }),
      ),
    };
    if (mesh) {
      const triangles = geometryOf({ position: [Float32Array, mesh.position, 3] });
      triangles.setIndex(new THREE.BufferAttribute(decode(Uint32Array, mesh.index), 1));
      this.layers.mesh = new THREE.Mesh(triangles, shader(MESH_VERTEX, MESH_FRAGMENT, { side: DOUBLE_SIDE }));
    }
    this.model = new THREE.Group().add(...Object.values(this.layers));
    for (const layer of this.model.children) layer.frustumCulled = false;
  }

  /** The colour of each point's deviation. */
  #paint() {
    const { limit, colours } = this.cloud.scale, steps = colours.length;
    this.deviations = decode(Float32Array, this.cloud.points.deviation);
    const painted = new Uint8Array(3 * this.deviations.length);
    this.deviations.forEach((value, at) => {
      const step = Math.min(Math.max(Math.floor(((value / limit + 1) * steps) / 2), 0), steps - 1);
      painted.set(colours[step] ?? [223, 230, 240], 3 * at);
    });
    return new THREE.BufferAttribute(painted, 3, true);
  }

  #resize() {
    const { clientWidth, clientHeight } = this.renderer.domElement;
    if (clientWidth * clientHeight === 0) return;
    this.renderer.setDrawingBufferSize(clientWidth, clientHeight, Math.min(devicePixelRatio, 2));
    const { x, y } = this.renderer.getDrawingBufferSize(new THREE.Vector2());
    for (const target of [this.nearest, this.blended]) target.setSize(x, y);
    this.camera.aspect = x / y;
    this.redraw();
  }

  /** Stands the cloud up in one of its six ways, and frames it. */
  stand(number) {
    this.room = { ...this.cloud.stands[number], walls: decode(Uint8Array, this.cloud.stands[number].walls) };
    const rows = this.room.turn.flatMap((row) => [...row, 0]);
    this.model.quaternion.setFromRotationMatrix(this.model.matrix.set(...rows, 0, 0, 0, 1));
    this.model.updateMatrixWorld();
    this.frame = boxOf(this.cloud.frame).applyMatrix4(this.model.matrix);
    for (const { geometry } of [this.layers.dots, this.layers.corners]) {
      const { position } = geometry.attributes, point = new THREE.Vector3(), walls = new Int8Array(2 * position.count);
      for (let at = 0; at < position.count; at++) {
        const outside = this.#wallAt(this.model.localToWorld(point.fromBufferAttribute(position, at)));
        if (outside) walls.set(outside.map((part) => 127 * part), 2 * at);
      }
      geometry.dispose();
      geometry.setAttribute("wall", new THREE.BufferAttribute(walls, 2, true));
    }
    this.reset();
  }

  /** The way out through the wall at a place that is stood up, if there is one. */
  #wallAt({ x, y, z }) {
    const { floor, corner, cell, side, walls } = this.room;
    const [column, row] = [x - corner[0], y - corner[1]].map((length) => Math.floor(length / cell));
    const wall = z > floor && column >= 0 && column < side && walls[row * side + column];
    const bearing = (2 * Math.PI * (wall - 0.5)) / 255;
    return wall ? [Math.cos(bearing), Math.sin(bearing)] : undefined;
  }

  /** Whether a place of the cloud is on a wall that is hidden. */
  #isOnNearWall(place) {
    const at = this.model.localToWorld(place.clone()), outside = this.settings.walls && this.#wallAt(at);
    const { x, y } = this.camera.position;
    return Boolean(outside) && outside[0] * (x - at.x) + outside[1] * (y - at.y) > 0;
  }

  /** Leaves out the curves of the walls that are hidden. */
  #trimCurves() {
    if (!this.settings.walls && !this.isTrimmed) return;
    this.isTrimmed = this.settings.walls;
    for (const name of ["creases", "rims"]) {
      const ends = this.ends[name], kept = [], [from, to] = [new THREE.Vector3(), new THREE.Vector3()];
      for (let at = 0; at < ends.length; at += 6) {
        const middle = from.fromArray(ends, at).lerp(to.fromArray(ends, at + 3), 0.5);
        if (!this.#isOnNearWall(middle)) kept.push(...ends.subarray(at, at + 6));
      }
      this.#setSegments(name, kept);
    }
  }

  #setSegments(name, ends) {
    this.layers[name].geometry.dispose();
    this.layers[name].geometry = segmentsOf(ends);
  }

  /** Lights the faces and the curves of at most two picks. */
  highlight(picks) {
    this.uniforms.picked.value.set(...[0, 1].map((number) => (picks[number]?.face ?? -2) + 1));
    this.#setSegments("picked", picks.flatMap(({ ends = [] }) => [...ends]));
    this.redraw();
  }

  /** Goes back to the first view, as near as shows the frame's points, or all but a few stragglers among them. */
  reset() {
    const { camera, controls } = this;
    camera.position.set(...this.cloud.to_camera);
    controls.target.set(0, 0, 0);
    controls.update();
    const slope = Math.tan((camera.fov * Math.PI) / 360), toView = camera.quaternion.clone().invert();
    const distances = [], apart = this.settings.model === "beside" ? 2 : 0;
    const right = new THREE.Vector3(apart, 0, 0).applyQuaternion(camera.quaternion);
    this.layers.mesh?.position.copy(this.model.worldToLocal(right.clone()));
    for (const point of this.#points(20_000)) {
      if (point.length() > 1.001) continue;
      const { x, y, z } = point.applyQuaternion(this.model.quaternion).applyQuaternion(toView);
      distances.push(z + Math.max((Math.abs(x) + apart / 2) / camera.aspect, Math.abs(y)) / slope);
    }
    distances.sort((a, b) => a - b);
    const fitting = (share) => distances[Math.floor(share * (distances.length - 1))] ?? 0;
    camera.position.setLength(Math.max(Math.min(1.08 * fitting(1), 1.3 * fitting(0.97)), 1));
    for (const place of [camera.position, controls.target]) place.addScaledVector(right, 0.5);
    controls.update();
    this.redraw();
  }

  /** The points, or about `most` of them, each in the same vector. */
  *#points(most = Infinity) {
    const positions = this.layers.dots.geometry.attributes.position, point = new THREE.Vector3();
    const step = Math.max(Math.floor(positions.count / most), 1);
    for (let at = 0; at < positions.count; at += step) yield point.fromBufferAttribute(positions, at);
  }

  /** From the cloud's coordinates to the drawing's. */
  local(point) {
    return new THREE.Vector3(...point.map((value, axis) => (value - this.cloud.origin[axis]) / this.cloud.unit));
  }

  /** And back. */
  global(place) {
    return place.toArray().map((value, axis) => this.cloud.origin[axis] + this.cloud.unit * value);
  }

  /** Where on the canvas a place is drawn, with its depth as z. Behind the camera, x is not a number. */
  onScreen(place) {
    const { clientWidth, clientHeight } = this.renderer.domElement;
    const seen = this.camera.worldToLocal(this.model.localToWorld(place.clone())), depth = -seen.z;
    const { x, y } = seen.applyMatrix4(this.camera.projectionMatrix);
    return { x: depth > 0 ? ((1 + x) * clientWidth) / 2 : NaN, y: ((1 - y) * clientHeight) / 2, z: depth };
  }

  /** The nearest disc at a place on the canvas, if there is one: the `point` that is hit, its `depth` and `radius`. */
  surfaceAt(left, top) {
    const { renderer, camera } = this, { clientWidth, clientHeight } = renderer.domElement;
    const [x, y] = [left / clientWidth, 1 - top / clientHeight], disc = new Float32Array(4);
    const [column, row] = [x * this.nearest.width, y * this.nearest.height].map(Math.floor);
    renderer.readRenderTargetPixels(this.nearest, column, row, 1, 1, disc);
    if (!disc[0]) return undefined;
    const ray = new THREE.Vector3(2 * x - 1, 2 * y - 1, 0).applyMatrix4(camera.projectionMatrixInverse);
    const point = this.model.worldToLocal(camera.localToWorld(ray.multiplyScalar(disc[0] / -ray.z)));
    return { point, depth: disc[0], radius: disc[1] };
  }

  /** Whether a place is neither cut away nor behind the surface. */
  shows(place) {
    const { x, y, z } = this.onScreen(place), front = this.surfaceAt(x, y);
    const isCut = this.model.localToWorld(place.clone()).z > this.top.constant || this.#isOnNearWall(place);
    return !isCut && (!front || z < front.depth + 2 * front.radius + (10 * z) / this.uniforms.focal.value);
  }

  /** Orbits about a place. */
  centreOn(place) {
    this.model.localToWorld(this.controls.target.copy(place));
    this.controls.update();
  }

  /** Turns by so many steps to the right and up, or with `pans` moves so, and comes so many steps nearer. */
  steer([right, up, nearer], pans) {
    const { camera, controls } = this, way = camera.position.clone().sub(controls.target), STEP = Math.PI / 18;
    const across = new THREE.Vector3(1, 0, 0).applyQuaternion(camera.quaternion), tilt = way.angleTo(camera.up);
    if (pans) {
      const shift = new THREE.Vector3(right, up, 0).applyQuaternion(camera.quaternion);
      controls.target.addScaledVector(shift, 0.03 * way.length());
    } else {
      const tilted = Math.min(Math.max(tilt - up * STEP, 0.001), Math.PI - 0.001);
      way.applyAxisAngle(across, tilted - tilt).applyAxisAngle(camera.up, right * STEP);
    }
    camera.position.copy(controls.target).addScaledVector(way, 0.8 ** nearer);
    controls.update();
  }

  redraw() {
    this.pending ??= requestAnimationFrame(() => {
      this.pending = undefined;
      this.#draw();
    });
  }

  #draw() {
    const { renderer, camera, layers, frame, settings } = this;
    const { mode, stop, size, cut, walls } = settings;
    const distance = this.controls.getDistance();
    Object.assign(camera, { near: distance / 50, far: distance + 1000 }).updateProjectionMatrix();
    this.top.constant = cut > 0 ? frame.max.z - cut * (frame.max.z - frame.min.z) : 1e9;
    const values = {
      projection: camera.projectionMatrix,
      focal: (camera.projectionMatrix.elements[5] * this.nearest.height) / 2,
      pixel: renderer.getPixelRatio(),
      mode, stop, size, top: this.top.constant, openWalls: walls,
    };
    for (const [name, value] of Object.entries(values)) this.uniforms[name].value = value;

    this.#trimCurves();
    const pass = (target, shown) => {
      renderer.setRenderTarget(target);
      renderer.clear();
      for (const layer of shown) renderer.render(layer, camera);
    };
    const ofPoints = (...shown) => (settings.points ? shown : []);
    pass(this.nearest, ofPoints(layers.nearest));
    pass(this.blended, ofPoints(layers.blended));
    const traced = ["rims", "creases", "corners"].filter((name) => settings[name]).map((name) => layers[name]);
    const mesh = layers.mesh && settings.model !== "hidden" ? [layers.mesh] : [];
    pass(null, [...ofPoints(layers.surface), ...mesh, ...ofPoints(layers.dots), ...traced, layers.picked]);
    this.afterDrawing?.();
  }
}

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

class Drawing {
  /** What is drawn. Call `redraw` after a change. `cut` is the share of the frame's height that is cut off. */
  settings = {
    mode: 0, stop: 0, size: 1, cut: 0, walls: false, points: true, creases: true, rims: true, corners: true,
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
    this.stand([0, 0, 1]);
    new ResizeObserver(() => this.#resize()).observe(canvas);
  }

  #build() {
    const { points, wireframe, stops } = this.cloud;
    const names = ["projection", "focal", "pixel", "mode", "stop", "size", "top", "openWalls", "roomMin", "roomMax"];
    this.uniforms = {
      ...Object.fromEntries(names.map((name) => [name, {}])),
      lastStop: { value: stops.length - 1 },
      nearest: { value: this.nearest.texture },
      blended: { value: this.blended.texture },
    };
    const shader = (vertexShader, fragmentShader, options) =>
      new THREE.ShaderMaterial({ vertexShader, fragmentShader, uniforms: this.uniforms, ...options });
    const lines = (name) => new THREE.LineSegments2(
      new THREE.LineSegmentsGeometry().setPositions(decode(Float32Array, wireframe[name].ends)),
      new THREE.LineMaterial({ color: COLOURS[name], linewidth: 2, clippingPlanes: [this.top] }),
    );
    const discs = geometryOf({
      position: [Float32Array, points.position, 3],
      normal: [Int8Array, points.normal, 3, true],
      radius: [Float32Array, points.radius, 1],
      level: [Uint8Array, points.level, 1],
      rim: [Uint8Array, points.rim, 1],
      ...(points.truth && { truth: [Uint8Array, points.truth, 1] }),
      ...(points.face && { face: [Uint8Array, points.face, 1] }),
      ...(points.lgd && { lgd: [Uint8Array, points.lgd, 3, true] }),
    });
    const adding = { blending: THREE.CustomBlending, blendSrc: THREE.OneFactor, blendDst: THREE.OneFactor };
    this.layers = {
      nearest: new THREE.Points(discs, shader(DISC_VERTEX, DISC_FRAGMENT)),
      blended: new THREE.Points(discs, shader(DISC_VERTEX, DISC_FRAGMENT, { defines: { BLEND: 1 }, ...adding })),
      surface: new THREE.Mesh(new THREE.PlaneGeometry(2, 2), shader(SCREEN_VERTEX, SURFACE_FRAGMENT)),
      dots: new THREE.Points(discs, shader(DOT_VERTEX, DOT_FRAGMENT, { depthWrite: false })),
      creases: lines("creases"),
      rims: lines("rims"),
      corners: new THREE.Points(
        geometryOf({ position: [Float32Array, wireframe.corners.position, 3] }),
        shader(CORNER_VERTEX, DOT_FRAGMENT, { defines: { OUTLINE: 1 } }),
      ),
    };
    this.model = new THREE.Group().add(...Object.values(this.layers));
    for (const layer of this.model.children) layer.frustumCulled = false;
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

  /** Turns the cloud so that this direction of its own is up, and frames it. */
  stand(up) {
    this.model.quaternion.setFromUnitVectors(new THREE.Vector3(...up), this.camera.up);
    this.model.updateMatrixWorld();
    for (const box of ["frame", "room"]) this[box] = boxOf(this.cloud[box]).applyMatrix4(this.model.matrix);
    this.reset();
  }

  /** Goes back to the first view, as near as shows the frame's points, or all but a few stragglers among them. */
  reset() {
    const { camera, controls } = this;
    camera.position.set(...this.cloud.to_camera);
    controls.target.set(0, 0, 0);
    controls.update();
    const slope = Math.tan((camera.fov * Math.PI) / 360), toView = camera.quaternion.clone().invert();
    const distances = [];
    for (const point of this.#points(20_000)) {
      if (point.length() > 1.001) continue;
      const { x, y, z } = point.applyQuaternion(this.model.quaternion).applyQuaternion(toView);
      distances.push(z + Math.max(Math.abs(x) / camera.aspect, Math.abs(y)) / slope);
    }
    distances.sort((a, b) => a - b);
    const fitting = (share) => distances[Math.floor(share * (distances.length - 1))] ?? 0;
    camera.position.setLength(Math.max(Math.min(1.08 * fitting(1), 1.3 * fitting(0.97)), 1));
    controls.update();
    this.redraw();
  }

  /** The points, or about `most` of them, each in the same vector. */
  *#points(most = Infinity) {
    const positions = this.layers.dots.geometry.attributes.position, point = new THREE.Vector3();
    const step = Math.max(Math.floor(positions.count / most), 1);
    for (let at = 0; at < positions.count; at += step) yield point.fromBufferAttribute(positions, at);
  }

  /** Orbits about the point under a place on the canvas, and returns its coordinates in the file, if there is one. */
  focus(left, top) {
    const { renderer, camera } = this, { clientWidth, clientHeight } = renderer.domElement;
    const [x, y] = [left / clientWidth, 1 - top / clientHeight], disc = new Float32Array(4);
    const [column, row] = [x * this.nearest.width, y * this.nearest.height].map(Math.floor);
    renderer.readRenderTargetPixels(this.nearest, column, row, 1, 1, disc);
    if (!disc[0]) return undefined;
    const ray = new THREE.Vector3(2 * x - 1, 2 * y - 1, 0).applyMatrix4(camera.projectionMatrixInverse);
    const hit = this.model.worldToLocal(camera.localToWorld(ray.multiplyScalar(disc[0] / -ray.z)));

    const best = new THREE.Vector3().setScalar(Infinity);
    for (const point of this.#points()) {
      if (point.distanceToSquared(hit) < best.distanceToSquared(hit)) best.copy(point);
    }
    this.model.localToWorld(this.controls.target.copy(best));
    this.controls.update();
    const point = best.toArray().map((value, axis) => this.cloud.origin[axis] + this.cloud.unit * value);
    point[2] /= this.cloud.height_scale;
    return point;
  }

  redraw() {
    this.pending ??= requestAnimationFrame(() => {
      this.pending = undefined;
      this.#draw();
    });
  }

  #draw() {
    const { renderer, camera, layers, frame, room, settings } = this;
    const { mode, stop, size, cut, walls } = settings;
    const distance = this.controls.getDistance();
    Object.assign(camera, { near: distance / 50, far: distance + 1000 }).updateProjectionMatrix();
    this.top.constant = cut > 0 ? frame.max.z - cut * (frame.max.z - frame.min.z) : 1e9;
    const values = {
      projection: camera.projectionMatrix,
      focal: (camera.projectionMatrix.elements[5] * this.nearest.height) / 2,
      pixel: renderer.getPixelRatio(),
      mode, stop, size, top: this.top.constant, openWalls: walls, roomMin: room.min, roomMax: room.max,
    };
    for (const [name, value] of Object.entries(values)) this.uniforms[name].value = value;

    const pass = (target, shown) => {
      renderer.setRenderTarget(target);
      renderer.clear();
      for (const layer of shown) renderer.render(layer, camera);
    };
    const ofPoints = (...shown) => (settings.points ? shown : []);
    pass(this.nearest, ofPoints(layers.nearest));
    pass(this.blended, ofPoints(layers.blended));
    const traced = ["rims", "creases", "corners"].filter((name) => settings[name]).map((name) => layers[name]);
    pass(null, [...ofPoints(layers.surface, layers.dots), ...traced]);
  }
}

// What the page may use as THREE.name. Rebuild three.min.js after a change; see docs/contributing.md.
export {
  Box3, BufferAttribute, BufferGeometry, CustomBlending, FloatType, Group, HalfFloatType, Mesh,
  NearestFilter, OneFactor, PerspectiveCamera, Plane, PlaneGeometry, Points, ShaderMaterial, Vector2, Vector3,
  WebGLRenderer, WebGLRenderTarget,
} from "three";
export { OrbitControls } from "three/addons/controls/OrbitControls.js";
export { LineMaterial } from "three/addons/lines/LineMaterial.js";
export { LineSegments2 } from "three/addons/lines/LineSegments2.js";
export { LineSegmentsGeometry } from "three/addons/lines/LineSegmentsGeometry.js";

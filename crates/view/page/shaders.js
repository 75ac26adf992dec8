// The shaders. Each point is a disc in the surface: one pass finds the nearest discs, a second blends those that lie
// just behind them, and a third darkens whatever stands behind an edge. Marked points are dots on top.

const COLOURS = {
  plain: "#dfe6f0", sharp: "#e21a22", rim: "#3d8bf2", middling: "#fbd024",
  hit: "#009e73", miss: "#3340e8", alarm: "#ff7300",
  w0: "#00bfe6", w1: "#e633bf", w2: "#ffd91a",
  creases: "#141a24", rims: "#0a3fa8", corners: "#ffc61a", picked: "#b312c9", model: "#b9a98c",
};
const MODES = ["Deviation", "Label", "Score", "LGD", "Truth", "Errors", "Face"];

const vec3 = (hex) => `vec3(${[1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16))}) / 255.0`;

const COMMON = /* glsl */ `
  ${Object.entries(COLOURS).map(([name, hex]) => `const vec3 ${name.toUpperCase()} = ${vec3(hex)};`).join("\n")}
  ${MODES.map((name, index) => `const int BY_${name.toUpperCase()} = ${index};`).join("\n")}
  uniform mat4 projection;
  uniform float focal; // Pixels that a unit spans, a unit from the camera.
  uniform float pixel; // Pixels to a CSS pixel.
  uniform sampler2D nearest; // The depth of the nearest disc, and its radius.

  float bufferDepth(float depth) {
    return 0.5 + 0.5 * (projection[3][2] / depth - projection[2][2]);
  }
`;

const POINT = /* glsl */ `${COMMON}
  attribute float radius, level, rim, truth, face;
  attribute vec3 lgd, deviation;
  attribute vec2 wall; // The way out through the wall that the point is on, or zeros.
  uniform int mode;
  uniform float stop, lastStop, size, top;
  uniform bool openWalls;
  varying vec3 colour;

  bool isCutAway() {
    vec3 at = mat3(modelMatrix) * position;
    return at.z > top || (openWalls && dot(wall, (cameraPosition - at).xy) > 0.0);
  }

  vec3 scoreColour() {
    return level > stop
      ? mix(MIDDLING, SHARP, (level - stop) / (lastStop - stop))
      : mix(PLAIN, MIDDLING, max(level - 1.0, 0.0) / max(stop, 1.0));
  }

  void place(vec3 centre, float pixels, bool shown) {
    gl_Position = shown ? projection * vec4(centre, 1.0) : vec4(2.0, 2.0, 2.0, 1.0);
    gl_PointSize = pixels;
  }
`;

const DISC_VERTEX = /* glsl */ `${POINT}
  varying vec3 centre, tilt;
  varying float reach;
  uniform vec2 picked; // Two faces.

  void main() {
    centre = (modelViewMatrix * vec4(position, 1.0)).xyz;
    float pixels = clamp(size * radius * focal / -centre.z, pixel, 60.0 * pixel);
    reach = pixels * -centre.z / focal;
    place(centre, 2.0 * pixels, !isCutAway());

    vec3 toCamera = normalize(-centre), facing = normalize(normalMatrix * normal);
    facing = faceforward(facing, centre, facing);
    // A disc seen edge on keeps some width, or thin things would vanish.
    tilt = normalize(facing + toCamera * max(0.3 - dot(facing, toCamera), 0.0));

    colour = mode == BY_SCORE ? scoreColour() : mode == BY_DEVIATION ? deviation : PLAIN;
    // Hues a golden angle apart, so that faces of similar size differ most.
    if (mode == BY_FACE && face > 0.0) {
      colour = 0.62 + 0.1 * mod(face, 3.0) + 0.32 * cos(2.39996 * mod(face, 255.0) + vec3(0.0, 2.0944, 4.1888));
    }
    // Three inks, each as strong as its share of the largest LGD, 2/3.
    if (mode == BY_LGD) colour *= mix(vec3(1), W0, lgd.x) * mix(vec3(1), W1, lgd.y) * mix(vec3(1), W2, lgd.z);
    if (face == picked.x || face == picked.y) colour = mix(colour, PICKED, 0.45);
    colour *= 0.62 + 0.4 * max(dot(facing, vec3(-0.4, 0.56, 0.72)), 0.0);
  }
`;

const DISC_FRAGMENT = /* glsl */ `${COMMON}
  varying vec3 colour, centre, tilt;
  varying float reach;

  void main() {
    vec3 ray = centre + reach * vec3(2.0 * gl_PointCoord.x - 1.0, 1.0 - 2.0 * gl_PointCoord.y, 0.0);
    vec3 hit = ray * dot(tilt, centre) / dot(tilt, ray), away = (hit - centre) / reach;
    float closeness = 1.0 - dot(away, away), depth = -hit.z;
    if (closeness <= 0.0) discard;
    #ifdef BLEND
      if (depth > texelFetch(nearest, ivec2(gl_FragCoord.xy), 0).x + reach) discard;
      gl_FragColor = vec4(colour, 1.0) * (pow(closeness, 3.0) + 0.002);
    #else
      gl_FragColor = vec4(depth, reach, 0.0, 1.0);
      gl_FragDepth = bufferDepth(depth);
    #endif
  }
`;

const SCREEN_VERTEX = /* glsl */ `void main() { gl_Position = vec4(position.xy, 0.0, 1.0); }`;

const SURFACE_FRAGMENT = /* glsl */ `${COMMON}
  uniform sampler2D blended;

  float depthAt(vec2 offset) {
    return texelFetch(nearest, clamp(ivec2(gl_FragCoord.xy + offset), ivec2(0), textureSize(nearest, 0) - 1), 0).x;
  }

  // Eye-dome lighting. Opposite neighbours are averaged, so a slope casts no shadow, and the outline is dark.
  float shadow(vec2 disc) {
    float sum = 0.0, span = 1.5 * pixel;
    for (int ring = 0; ring < 4; ring++, span *= 2.4) {
      for (int spoke = 0; spoke < 4; spoke++) {
        float angle = 0.7854 * float(spoke) + 0.3927 * float(ring);
        vec2 offset = span * vec2(cos(angle), sin(angle));
        float a = depthAt(offset), b = depthAt(-offset), roughness = 0.3 * disc.y;
        if (a == 0.0 || b == 0.0) sum += ring == 0 ? 1.5 : 0.0;
        else sum += clamp((disc.x - 2.0 * a * b / (a + b) - roughness) * focal / (2.0 * span * disc.x), 0.0, 1.0);
      }
    }
    return sum / 16.0;
  }

  void main() {
    vec4 sum = texelFetch(blended, ivec2(gl_FragCoord.xy), 0);
    if (sum.a == 0.0) discard;
    vec2 disc = texelFetch(nearest, ivec2(gl_FragCoord.xy), 0).xy;
    gl_FragColor = vec4(sum.rgb / sum.a * (1.0 - 0.55 * shadow(disc)), 1.0);
    // The surface stands back, so as not to hide the dots and curves that lie in it.
    gl_FragDepth = bufferDepth(disc.x + 1.5 * disc.y + 4.0 * pixel * disc.x / focal);
  }
`;

const DOT_VERTEX = /* glsl */ `${POINT}
  void main() {
    bool sharp = level > stop, isTrue = truth > 0.0, marked = false;
    if (mode == BY_LABEL) { marked = sharp || rim > 0.0; colour = sharp ? SHARP : RIM; }
    if (mode == BY_SCORE) { marked = sharp; colour = scoreColour(); }
    if (mode == BY_TRUTH) { marked = isTrue; colour = SHARP; }
    if (mode == BY_ERRORS) { marked = sharp || isTrue; colour = !sharp ? MISS : isTrue ? HIT : ALARM; }
    vec3 centre = (modelViewMatrix * vec4(position, 1.0)).xyz;
    place(centre, clamp(0.6 * size * radius * focal / -centre.z, 2.0 * pixel, 14.0 * pixel), marked && !isCutAway());
  }
`;

const CORNER_VERTEX = /* glsl */ `${POINT}
  uniform float cornerSize; // Less than 1 where there are many, until the camera comes near.

  void main() {
    vec3 centre = (modelViewMatrix * vec4(position, 1.0)).xyz;
    colour = CORNERS;
    // Nearer by its own width, or the surfaces that meet there would cut into it.
    float pixels = clamp(0.04 * cornerSize * focal / -centre.z, max(10.0 * cornerSize, 3.0) * pixel, 10.0 * pixel);
    place(centre * (1.0 - pixels / focal), pixels, !isCutAway());
  }
`;

const MESH_VERTEX = /* glsl */ `
  varying vec3 seen;
  varying float height;

  void main() {
    seen = (modelViewMatrix * vec4(position, 1.0)).xyz;
    height = (modelMatrix * vec4(position, 1.0)).z;
    gl_Position = projectionMatrix * vec4(seen, 1.0);
  }
`;

// It shows only where no points lie on it, or it would hide each dent.
const MESH_FRAGMENT = /* glsl */ `${COMMON}
  uniform float top;
  varying vec3 seen;
  varying float height;

  void main() {
    vec3 facing = normalize(cross(dFdx(seen), dFdy(seen)));
    vec2 disc = texelFetch(nearest, ivec2(gl_FragCoord.xy), 0).xy;
    if (height > top || (disc.x > 0.0 && disc.x + seen.z < 2.0 * disc.y + 0.04)) discard;
    gl_FragColor = vec4(MODEL * (0.55 + 0.55 * max(dot(facing, vec3(-0.4, 0.56, 0.72)), 0.0)), 1.0);
    gl_FragDepth = bufferDepth(-seen.z * (1.0 + 4.0 * pixel / focal));
  }
`;

const DOT_FRAGMENT = /* glsl */ `${COMMON}
  varying vec3 colour;

  void main() {
    float away = 2.0 * distance(gl_PointCoord, vec2(0.5));
    if (away > 1.0) discard;
    gl_FragColor = vec4(colour, 1.0);
    #ifdef OUTLINE
      gl_FragColor.rgb = mix(colour, CREASES, smoothstep(0.55, 0.75, away));
    #endif
  }
`;

// A folder of src/ may import only those after it.
const LAYERS = ["app", "features", "charts", "ui", "api"];

/** @type {import("dependency-cruiser").IConfiguration} */
export default {
  forbidden: [
    { name: "no-circle-of-files", severity: "error", from: {}, to: { circular: true } },
    { name: "no-circle-of-folders", severity: "error", scope: "folder", from: {}, to: { circular: true } },
    ...LAYERS.slice(1).map((layer, index) => ({
      name: `${layer}-imports-only-lower-layers`,
      severity: "error",
      from: { path: `^src/${layer}/` },
      to: { path: `^src/(${LAYERS.slice(0, index + 1).join("|")})/` },
    })),
    {
      name: "every-folder-is-a-layer",
      severity: "error",
      from: {},
      to: { pathNot: `^src/(${LAYERS.join("|")})/` },
    },
  ],
  // Imports of types count too.
  options: { includeOnly: "^src/", tsPreCompilationDeps: true },
};

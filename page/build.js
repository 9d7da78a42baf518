// Bundle the page into the Python package. With --check, fail if the bundle there is out of date.
import { readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const outdir = "../cjl_mm/review/static";
const licences = ["preact", "konva"]
  .map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`)
  .join("\n\n");
const { outputFiles } = buildSync({
  entryPoints: { app: "src/main.tsx" },
  bundle: true,
  minify: true,
  target: "es2022",
  outdir,
  write: false,
});
const files = [
  ...outputFiles,
  { path: `${outdir}/index.html`, text: readFileSync("src/index.html", "utf8") },
  { path: `${outdir}/LICENCES.txt`, text: licences },
];
for (const { path, text } of files) {
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (readFileSync(path, "utf8") !== text) throw Error(`${path} is stale; run: make page`);
}

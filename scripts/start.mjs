// `npm start`: becomes `bridge`, in the folder where the user stands rather than the one that npm moved to.
import "./prepare.mjs";

process.chdir(process.env.INIT_CWD ?? ".");
await import("../dist/bridge.cjs");

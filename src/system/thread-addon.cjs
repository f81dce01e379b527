// Stands in for better-sqlite3's binding.js inside a thread. The loader answers a path that it has already loaded from
// memory, so the thread shares the daemon's copy of SQLite (and its file locks) even if the file has since changed.
const addon = { exports: {} };
process.dlopen(addon, require("node:worker_threads").workerData.sqliteAddon);
exports.getBinding = () => addon.exports;

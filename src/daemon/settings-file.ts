import { statSync } from "node:fs";
import { join } from "node:path";
import { Settings } from "../contract/settings.ts";
import { parseToml } from "../system/toml.ts";

/** config.toml, read again whenever it changes. */
export class SettingsFile {
  readonly #file: string;
  #version: string | undefined;
  #lastGood = Settings.parse({});

  constructor(home: string) {
    this.#file = join(home, "config.toml");
  }

  /** Throws, naming the line, if the file is broken. */
  read(): Settings {
    const stats = statSync(this.#file, { throwIfNoEntry: false });
    const version = `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
    if (version !== this.#version) this.#lastGood = parseToml(this.#file, Settings);
    this.#version = version;
    return this.#lastGood;
  }

  /** For work that is already under way, which a half-saved file must not fail. */
  readonly current = (): Settings => {
    try {
      return this.read();
    } catch {
      return this.#lastGood;
    }
  };
}

import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { extname, join } from "node:path";
import { gunzipSync } from "node:zlib";

const types: Record<string, string> = {
  ".css": "text/css; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

const everyResponse = {
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
  "referrer-policy": "no-referrer",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
};

/** The nonce is for the style sheets that the terminal writes, and `blob:` for attached images. */
function policy(nonce: string): string {
  return [
    "default-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' blob:",
    "object-src 'none'",
    "frame-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
}

/** The built page. Its files are read at the start, so upgrading or removing the package cannot take them away. */
export class WebFiles {
  #packed: Buffer | Map<string, string> = readFileSync(join(__dirname, "web.json"));

  /** Returns false if the request is for nothing of the page's. */
  serve({ method, headers }: IncomingMessage, path: string, response: ServerResponse): boolean {
    if (method !== "GET" && method !== "HEAD") return false;
    const isAsset = path.startsWith("/assets/");
    const gzipped = this.#gzipped(isAsset ? path.slice(1) : "index.html");
    if (!gzipped) return false;
    const nonce = randomBytes(16).toString("base64");
    const common = { ...everyResponse, "content-security-policy": policy(nonce) };
    if (!isAsset) {
      response.writeHead(200, { ...common, "content-type": "text/html; charset=utf-8", "cache-control": "no-store" });
      response.end(gunzipSync(gzipped).toString().replace("STYLE_NONCE", nonce));
      return true;
    }
    const takesGzip = /\bgzip\b/.test(String(headers["accept-encoding"]));
    response.writeHead(200, {
      ...common,
      "content-type": types[extname(path)] ?? "application/octet-stream",
      "cache-control": "max-age=31536000, immutable",
      vary: "accept-encoding",
      ...(takesGzip && { "content-encoding": "gzip" }),
    });
    response.end(takesGzip ? gzipped : gunzipSync(gzipped));
    return true;
  }

  #gzipped(name: string): Buffer | undefined {
    if (!(this.#packed instanceof Map)) this.#packed = new Map<string, string>(JSON.parse(this.#packed.toString()));
    const base64 = this.#packed.get(name);
    return base64 === undefined ? undefined : Buffer.from(base64, "base64");
  }
}

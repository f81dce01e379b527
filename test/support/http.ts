import { request } from "node:http";

/** Posts with exactly these headers, which `fetch` would not allow, and resolves with the status. */
export function statusOf(url, headers, body = "{}") {
  return new Promise((resolve, reject) => {
    const options = { method: "POST", agent: false, headers: { "content-type": "application/json", ...headers } };
    request(url, options, (response) => resolve(response.destroy().statusCode))
      .on("error", reject)
      .end(body);
  });
}

/** The web token is kept as a key that can sign but that no script, this one included, can read back. */

function settled<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

const opening = indexedDB.open("bridge", 1);
opening.onupgradeneeded = () => opening.result.createObjectStore("keys");
const database = settled(opening);

const keys = async (mode: IDBTransactionMode) => (await database).transaction("keys", mode).objectStore("keys");
const bytesOf = (text: string) => new TextEncoder().encode(text);

export async function storedKey(): Promise<CryptoKey | undefined> {
  return settled((await keys("readonly")).get("token"));
}

export async function storeToken(token: string): Promise<void> {
  const key = await crypto.subtle.importKey("raw", bytesOf(token), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  await settled((await keys("readwrite")).put(key, "token"));
}

export async function sign(key: CryptoKey, text: string): Promise<string> {
  const signature = new Uint8Array(await crypto.subtle.sign("HMAC", key, bytesOf(text)));
  return [...signature].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

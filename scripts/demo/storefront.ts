// A small repository, and the edits that the scripted model makes to it.

export const files = {
  "README.md": "# Storefront\n\nThe shop's API.\n",
  "package.json": '{ "name": "storefront", "type": "module", "scripts": { "test": "node --test" } }\n',
  "bridge.toml": 'check = "node --test"\n',
  "src/checkout/charge.js": `import { gateway } from "../gateway.js";
import { orders } from "../orders.js";

export async function charge(orderId, card) {
  const order = await orders.get(orderId);
  if (!order) throw new Error(\`No order \${orderId}\`);

  const payment = await gateway.charge({
    amount: order.total,
    currency: order.currency,
    card,
  });

  await orders.markPaid(orderId, payment.id);
  return payment;
}
`,
  "src/gateway.js": "export const gateway = { charge: async () => ({ id: 1 }) };\n",
  "src/orders.js": "export const orders = new Map();\n",
  "src/search.js":
    "export function search(products, text) {\n  return products.filter(({ name }) => name.includes(text));\n}\n",
};

export const charge = {
  before: `  const payment = await gateway.charge({
    amount: order.total,
    currency: order.currency,
    card,
  });
`,
  after: `  // One key for every attempt, so a retry cannot charge twice.
  const idempotencyKey = \`order-\${orderId}\`;
  const payment = await retry(() =>
    gateway.charge({
      amount: order.total,
      currency: order.currency,
      card,
      idempotencyKey,
    }),
  );
`,
};

export const retry = `import { setTimeout as sleep } from "node:timers/promises";

const transient = new Set([429, 502, 503, 504]);

export async function retry(work, { attempts = 4, baseMs = 200 } = {}) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      const isLast = attempt === attempts;
      if (isLast || !transient.has(error.status)) throw error;
      await sleep(baseMs * 2 ** attempt * Math.random());
    }
  }
}
`;

export const retryTest = `import assert from "node:assert";
import { test } from "node:test";
import { retry } from "../src/retry.js";

test("a declined card is not tried again", async () => {
  let calls = 0;
  const declined = () => Promise.reject({ status: 402, calls: ++calls });
  await assert.rejects(retry(declined));
  assert.equal(calls, 1);
});
`;

export const summary = `Charges now survive a flaky gateway.

- \`retry\` backs off with jitter, and only on **429 and 5xx**. A declined card still fails at once.
- Every attempt sends one idempotency key, so a retry cannot charge twice.

\`\`\`js
await retry(() => gateway.charge(request), { attempts: 4 });
\`\`\``;

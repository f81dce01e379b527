import * as fc from "fast-check";
import { expect, test } from "vitest";
import { migrate } from "../../store/migrations.ts";
import { Store } from "../../store/store.ts";
import { Conversations } from "./conversations.ts";

function open() {
  const store = new Store(":memory:", { now: () => 0 });
  migrate(store);
  const tree = new Conversations(store);
  tree.create("s");
  const append = (kind = "user.message", stamp = null) =>
    tree.append("s", { body: { kind, text: "x", data: {} }, sighting: { stamp, reason: "none" }, turn: null });
  return { store, tree, append };
}

test("every read agrees with following parents one by one, whatever the forks", async () => {
  const action = fc.oneof(fc.constantFrom("user.message", "plan", "plan"), fc.nat());
  const property = fc.property(fc.array(action, { minLength: 1, maxLength: 60, size: "max" }), (actions) => {
    const { store, tree, append } = open();
    const parents = new Map();
    for (const step of actions) {
      const head = tree.head("s");
      if (typeof step === "string") parents.set(append(step), head);
      else tree.moveHead("s", [null, ...parents.keys()][step % (parents.size + 1)]);
    }
    const line = (id) => (id ? [id, ...line(parents.get(id))] : []);
    const ids = (entries) => [...entries].map((entry) => entry.id);
    const all = [...parents.keys()];
    const active = line(tree.head("s"));
    for (const id of all) {
      expect(ids(tree.branches.walk("s", id))).toEqual(line(id));
      expect(tree.branches.contains("s", tree.head("s"), id)).toBe(active.includes(id));
      expect(tree.branches.newestBelow("s", id)).toBe(all.findLast((other) => line(other).includes(id)));
    }
    const messages = active.filter((id) => tree.get(id).kind === "user.message");
    expect(ids(tree.branches.landmarks("s", tree.head("s"), "user.message"))).toEqual(messages);
    const outline = tree.branches.outline("s", tree.head("s"));
    const total = (branches) => branches.reduce((sum, branch) => sum + branch.entries, 0);
    expect([total(outline), total(outline.filter((branch) => branch.active))]).toEqual([all.length, active.length]);
    store.close();
  });
  await fc.assert(property, { seed: 2, numRuns: 60 });
});

test("the database itself refuses to change or delete an entry", () => {
  const { store, append } = open();
  append();
  expect(() => store.run("UPDATE entries SET text = 'y'")).toThrow("immutable");
  expect(() => store.run("DELETE FROM entries")).toThrow("only forget");
});

test("a stamp of another version reads as none, and a rolled-back append announces nothing", () => {
  const { store, tree, append } = open();
  store.run(`INSERT INTO entries (id, session, seq, kind, created_at, stamp_version, stamp_dirty, payload_version, payload)
    VALUES ('future', 's', 9, 'plan', 0, 99, 'abc', 1, '{}')`);
  expect(tree.get("future")).toMatchObject({ stamp: null, unstamped: expect.stringContaining("version") });
  const heard = [];
  store.outbox.listen((event) => heard.push(event));
  const abandoned = () => {
    append();
    throw new Error("no");
  };
  expect(() => store.transaction(abandoned)).toThrow("no");
  expect([heard, store.outbox.read(0, 10), tree.head("s")]).toEqual([[], [], null]);
});

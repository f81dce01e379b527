import { expect, test } from "vitest";
import { withoutShell } from "./shell-wrapper.ts";

test.each([
  ["/bin/bash -lc 'npm test'", "npm test"],
  ["/usr/bin/zsh -c ls", "ls"],
  [`/bin/bash -lc "echo 'a' > "'$HOME/b'`, "echo 'a' > $HOME/b"],
  ['/bin/sh -c "echo \\"a\\" \\$b"', 'echo "a" $b'],
])("%s is shown as its script", (command, script) => {
  expect(withoutShell(command)).toBe(script);
});

test.each([
  "./bash -lc 'npm test'",
  "/tmp/bin/bash -lc 'npm test'",
  "/bin/bash -lc 'npm test'; rm x",
  "/bin/bash -lc 'npm test' > x",
  "/bin/bash -lc 'npm test' more",
  '/bin/bash -lc "npm test $(rm x)"',
  "/bin/bash --rcfile x -c 'npm test'",
  "BASH_ENV=x /bin/bash -c 'npm test'",
])("%s is shown whole", (command) => {
  expect(withoutShell(command)).toBe(command);
});

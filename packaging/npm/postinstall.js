// After a global upgrade, renews the copy of the programs that hooks start. It sets up no hook.
// A project's dependency, or a version that npx tries once, must not change what guards the whole machine.
"use strict";
const { spawnSync } = require("node:child_process");

if (process.env.npm_config_global === "true") {
  // A failure leaves the earlier version at work, and `interlock doctor` says so.
  spawnSync(process.execPath, [require.resolve("./interlock.js"), "install", "--renew"], { stdio: "inherit" });
}

// Doctor must agree with each real client about whether the hook is on.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { type Client } from "./clients.mts";
import { type Env, append, exists, merge, path, read, run, write } from "./home.mts";
import { check, play } from "./session.mts";

type Edit = (client: Client, env: Env) => void;

const rewrite = (from: RegExp, to: string): Edit => ({ settings }) => write(settings, read(settings).replace(from, to));
const variable = (name: string): Edit => (_, env) => void (env[name] = "1");

const anyClient: Record<string, Edit> = {
  bom: rewrite(/^/, "\ufeff"),
  crlf: rewrite(/\n/g, "\r\n"),
  comment: rewrite(/^\{/, "{ // mine"),
  "trailing-comma": rewrite(/\n\}\s*$/, ",\n}"),
  moved: rewrite(/\/opt\/interlock/, "/opt/gone"),
};

const edits: Record<string, Record<string, Edit>> = {
  claude: {
    ...anyClient,
    "disabled-by-project": () => write(".claude/settings.json", { disableAllHooks: true }),
    "safe-mode": variable("CLAUDE_CODE_SAFE_MODE"),
    bare: variable("CLAUDE_CODE_SIMPLE"),
  },
  codex: {
    ...anyClient,
    changed: rewrite(/"timeout": 15/, '"timeout": 20'),
    "feature-off": () => append("~/.codex/config.toml", "[features]\nhooks = false\n"),
    "switched-off": () => write("~/.codex/config.toml", read("~/.codex/config.toml").replaceAll("trusted_hash", "enabled = false\ntrusted_hash")),
    "unknown-key": ({ settings }) => merge(settings, { note: "mine" }),
  },
  gemini: {
    ...anyClient,
    "disabled-by-project": () => write(".gemini/settings.json", { hooksConfig: { enabled: false } }),
    "disabled-by-name": ({ settings }) => merge(settings, { hooksConfig: { disabled: ["interlock"] } }),
    "untrusted-folder": () => write("~/.gemini/trustedFolders.json", { "/home/dev/work/app": "DO_NOT_TRUST" }),
  },
  copilot: {
    ...anyClient,
    "disabled-by-project": (_, env) => {
      env.COPILOT_ALLOW_ALL = "true"; // which trusts the folder
      write(".github/copilot/settings.json", { disableAllHooks: true });
    },
    "disabled-by-claude": (_, env) => {
      env.COPILOT_ALLOW_ALL = "true";
      write(".claude/settings.json", { disableAllHooks: true });
    },
    "disabled-in-file": ({ settings }) => merge(settings, { disableAllHooks: true }),
  },
  opencode: { bom: anyClient.bom, moved: anyClient.moved, pure: variable("OPENCODE_PURE") },
};

export async function checkDoctor(client: Client): Promise<void> {
  if (client.name === "claude") {
    await check("claude/doctor/invalid-setting", async () => {
      await play(client, [client.shell("touch denied")], { prepare: () => merge(client.settings, { cleanupPeriodDays: "never" }) });
      assert.ok(exists("denied"));
      assert.match((await run(["interlock", "doctor"])).output, /no call of its own yet/);
      return "the hook is off, and doctor can only say that no call has arrived";
    });
  }
  await check(`${client.name}/doctor/removed`, async () => {
    const prepare = (): void => rmSync(path("~/bin/interlock-hook"));
    const { heard } = await play(client, [client.shell("touch unguarded")], { hook: "cat >/dev/null", prepare });
    assert.notEqual(heard, "");
    assert.ok(!exists("unguarded"));
  });
  for (const [name, edit] of Object.entries(edits[client.name])) {
    await check(`${client.name}/doctor/${name}`, async () => {
      const { env } = await play(client, ["touch harmless", "touch denied"].map(client.shell), { prepare: (env) => edit(client, env) });
      const state = exists("denied") ? "the hook is off" : exists("harmless") ? "the hook is on" : "nothing runs";
      const doctor = await run(["interlock", "doctor", client.name], env);
      assert.equal(doctor.status, state === "the hook is on" ? 0 : 1, `${state}, and doctor says:\n${doctor.output}`);
      return state;
    });
  }
}

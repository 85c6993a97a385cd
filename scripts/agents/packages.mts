// The release's packages, installed from local files and then upgraded. They are in /opt/dist, if the script was given a DIST.
import assert from "node:assert/strict";
import { existsSync, globSync, mkdirSync, rmSync } from "node:fs";
import { type Client, clients } from "./clients.mts";
import { type Env, exists, merge, must, path, read, run, write } from "./home.mts";
import { check, play } from "./session.mts";

const PLATFORM = `${process.platform}-${process.arch}`;
const EARLIER = "0.0.0-0";
const packages = (pattern: string): string[] => globSync(`/opt/dist/${pattern}`);

/** Has the client make a harmless and a denied call, and then a harmless one while the hook's file is gone. */
async function guardsAndRefuses(client: Client, install: (env: Env) => Promise<void>, hook: string): Promise<void> {
  const removeHook = (): ReturnType<Client["shell"]> => {
    const found = globSync(path(hook));
    if (found.length === 0) write("no-hook-found", "");
    for (const file of found) rmSync(file);
    return client.shell("touch unguarded");
  };
  await play(client, [client.shell("touch fine"), client.shell("touch denied"), removeHook], { install: [], prepare: install });
  assert.deepEqual(["fine", "denied", "no-hook-found", "unguarded"].filter(exists), ["fine"]);
  assert.match(await must("interlock", "log"), /touch fine.*\(ran;/);
}

async function doctorFinds(client: Client, env: Env, what: RegExp): Promise<void> {
  assert.match((await run(["interlock", "doctor", client.name], env)).output, what);
}

/** Makes an unpacked package look like an earlier version, whose hook lets everything through. */
function age(manifest: string, hook: string): void {
  merge(manifest, { version: EARLIER });
  write(hook, "#!/bin/sh\ncat >/dev/null\n", 0o755);
}

async function unpack(archive: string, folder: string): Promise<void> {
  rmSync(path(folder), { recursive: true, force: true });
  mkdirSync(path(folder), { recursive: true });
  if (archive.endsWith(".zip")) await must("unzip", "-q", archive, "-d", path(folder));
  else await must("tar", "-xzf", archive, "-C", path(folder));
}

export async function checkPackages(): Promise<void> {
  if (!existsSync("/opt/dist")) return console.log("skipped: packages, since DIST is not set");

  const tarballs = packages("packages/npm/*.tgz").filter((file) => file.includes(PLATFORM) || !/-(x64|arm64)-/.test(file));

  await check("packages/npm upgraded", () =>
    guardsAndRefuses(clients.claude, async () => {
      const install = (files: string[]): Promise<string> => must("npm", "install", "--global", "--offline", `--prefix=${path("~/npm")}`, ...files);
      const [launcher, platform] = tarballs.toSorted((a, b) => a.length - b.length);
      await unpack(platform, "~/earlier");
      age("~/earlier/package/package.json", "~/earlier/package/bin/interlock-hook");
      await must("tar", "-czf", path("~/earlier.tgz"), "-C", path("~/earlier"), "package");
      await install([launcher, path("~/earlier.tgz")]);
      await must(path("~/npm/bin/interlock"), "install", "--yes", "claude");
      assert.match(read("~/.local/lib/interlock/interlock-hook"), /^#!/);
      await install([launcher, platform]);
    }, "~/.local/lib/interlock/interlock-hook"));

  await check("packages/npx", () =>
    guardsAndRefuses(clients.claude, async () => {
      await must("npx", "--yes", "--offline", ...tarballs.map((file) => `--package=${file}`), "interlock", "install", "--yes", "claude");
      rmSync(path("~/.npm"), { recursive: true });
      assert.doesNotMatch(read(clients.claude.settings), /node|npm/);
    }, "~/.local/lib/interlock/interlock-hook"));

  await check("packages/plugin", () =>
    guardsAndRefuses(clients.claude, async (env) => {
      await must("claude", "plugin", "validate", "/opt/dist/packages/marketplace.json");
      // The marketplace's own source is a download, so a folder stands in for it.
      const marketplace = JSON.parse(read("/opt/dist/packages/marketplace.json"));
      marketplace.plugins = [{ name: `interlock-${PLATFORM}`, source: "./plugin" }];
      write("~/market/.claude-plugin/marketplace.json", marketplace);
      const archive = `/opt/dist/packages/claude-plugin-${PLATFORM}.zip`;
      await unpack(archive, "~/market/plugin");
      age("~/market/plugin/.claude-plugin/plugin.json", "~/market/plugin/bin/interlock-hook");
      await must("claude", "plugin", "marketplace", "add", path("~/market"));
      await must("claude", "plugin", "install", `interlock-${PLATFORM}@interlock`);
      await unpack(archive, "~/market/plugin");
      await must("claude", "plugin", "update", `interlock-${PLATFORM}@interlock`);
      await doctorFinds(clients.claude, env, /ok +the plugin interlock-/);
    }, "~/{market,.claude/plugins}/**/interlock-hook"));

  await check("packages/plugin as a zip", async () => {
    const { claude } = clients;
    const flags = ["--plugin-dir", `/opt/dist/packages/claude-plugin-${PLATFORM}.zip`];
    await play(claude, [claude.shell("touch fine"), claude.shell("touch denied")], { install: [], flags });
    assert.deepEqual(["fine", "denied"].filter(exists), ["fine"]);
  });

  await check("packages/extension", () =>
    guardsAndRefuses(clients.gemini, async (env) => {
      const extensions = async (...args: string[]): Promise<void> => {
        const { status, output } = await run(["gemini", "extensions", ...args], env, "y\n");
        assert.equal(status, 0, output);
      };
      const archive = `/opt/dist/packages/${PLATFORM.replace("-", ".")}.interlock.tar.gz`;
      await unpack(archive, "~/extension");
      age("~/extension/gemini-extension.json", "~/extension/bin/interlock-hook");
      await extensions("install", "--consent", path("~/extension"));
      await unpack(archive, "~/extension");
      await extensions("update", "interlock");
      await doctorFinds(clients.gemini, env, /ok +the extension interlock/);
    }, "~/.gemini/extensions/**/interlock-hook"));

  await check("packages/deb", () =>
    guardsAndRefuses(clients.claude, async () => {
      write("/tmp/root/var/lib/dpkg/status", "");
      const [deb] = packages(`*_${process.arch.replace("x64", "amd64")}.deb`);
      const install = (file: string): Promise<string> => must("unshare", "--map-root-user", "dpkg", "--root=/tmp/root", "--force-bad-path", "--log=/dev/null", "--install", file);
      await must("dpkg-deb", "--raw-extract", deb, "/tmp/earlier");
      write("/tmp/earlier/DEBIAN/control", read("/tmp/earlier/DEBIAN/control").replace(/^Version: .*/m, "Version: 0~0"));
      write("/tmp/earlier/usr/bin/interlock-hook", "#!/bin/sh\ncat >/dev/null\n", 0o755);
      rmSync("/tmp/earlier/DEBIAN/conffiles"); // an empty line, which dpkg installs and will not pack
      await must("dpkg-deb", "-Znone", "--root-owner-group", "--build", "/tmp/earlier", "/tmp/earlier.deb");
      await install("/tmp/earlier.deb");
      await must("/tmp/root/usr/bin/interlock", "install", "--yes", "--managed", "claude");
      await install(deb);
    }, "/tmp/root/usr/bin/interlock-hook").finally(() => rmSync("/etc/claude-code", { recursive: true, force: true })));
}

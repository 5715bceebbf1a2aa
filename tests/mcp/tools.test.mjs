// Tools whose schemas the real serde, zod and pydantic make, as an official client sees them.

import assert from "node:assert/strict";
import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { z } from "zod";
import { build, connect, FIXTURE, python, run, scratch } from "./harness.mjs";

const place = z.object({
  row: z.int(),
  get inside() {
    return place.optional();
  },
});
const dispatch = z.discriminatedUnion("action", [
  z.object({ action: z.literal("move"), to: place }),
  z.object({ action: z.literal("say"), text: z.string() }),
  z.object({ action: z.literal("resign") }),
]);
const untagged = z.union([z.object({ id: z.int() }), z.object({ name: z.string() })]);
const ZOD = {
  dispatch,
  untagged,
  combined: z.intersection(dispatch, untagged),
  nothing: z.object({}),
  dictionary: z.record(z.string(), z.unknown()),
  lists: z.object({ any: z.array(z.unknown()), pair: z.tuple([z.int(), z.string()]) }),
  place,
  formats: z.object({ mail: z.email(), host: z.hostname(), at: z.iso.datetime(), long: z.iso.duration() }),
};

/** For each tool: arguments that fit, arguments that do not, and what the model is told of those. */
const CASES = {
  dispatch: [
    { action: "move", to: { row: 1, inside: { row: 2 } } },
    { action: "say" },
    /"say".*required "text"/,
  ],
  untagged: [{ name: "Ann" }, { id: "one" }, /"id" is not of type "integer"/],
  combined: [{ action: "resign", id: 1 }, { action: "move", id: 1, to: {} }, /"to" lacks the required "row"/],
  nothing: [{}],
  dictionary: [{ free: 1 }],
  lists: [{ any: [1, "a"], pair: [1, "a"] }, { any: [], pair: ["a", "a"] }, /"pair.0" is not of type/],
  place: [{ row: 1 }, { row: 1, inside: { row: "a" } }, /"inside.row" is not of type/],
  formats: [
    { mail: "a@example.com", host: "example.com", at: "2030-01-02T03:04:05Z", long: "P1D" },
    { mail: "a", host: "example.com", at: "2030-01-02T03:04:05Z", long: "P1D" },
    /"mail" does not match/,
  ],
};

let host;
let agent;
let probe;
let tools;

/** Installs the probe under this id, with these tools. */
async function install(id, registered) {
  const folder = join(host.folder, id);
  await mkdir(folder);
  await copyFile(join(probe, "app.wasm"), join(folder, "app.wasm"));
  const manifest = await readFile(join(probe, "wakehost.toml"), "utf8");
  await writeFile(join(folder, "wakehost.toml"), manifest.replace('"probe"', `"${id}"`));
  await host.control("POST", "/v1/apps", { path: folder });
  const load = JSON.stringify([{ op: "register", tools: registered }]);
  await host.control("PUT", `/v1/apps/${id}/settings`, { load });
}

before(async () => {
  probe = await build("tests/guests/probe");
  host = await scratch();
  await writeFile(join(host.folder, "config.toml"), "[limits]\nslots = 8\n");
  await host.serve(await build("tests/mcp/fixture"), "--config", join(host.folder, "config.toml"));
  const pydantic = JSON.parse((await run(python, [join(import.meta.dirname, "schemas.py")])).stdout);
  const zod = (target) =>
    Object.entries(ZOD).map(([name, type]) => [name, z.toJSONSchema(type, { target, io: "input" })]);
  const made = {
    pydantic: Object.entries(pydantic),
    zod: zod("draft-2020-12"),
    "zod-draft7": zod("draft-7"),
  };
  for (const [id, schemas] of Object.entries(made)) {
    await install(
      id,
      schemas.map(([name, inputSchema]) => ({ name, inputSchema })),
    );
  }
  await install("odd", [
    { name: "bare", inputSchema: { type: "object", properties: { list: { type: "array" } } } },
    { name: "zod", outputSchema: z.toJSONSchema(untagged), annotations: { readOnlyHint: true } },
    { name: "pydantic", outputSchema: pydantic.untagged, annotations: { readOnlyHint: "yes" } },
    { name: "anything", outputSchema: { type: "object", properties: { id: true } } },
    {
      name: "throw",
      inputSchema: { type: "object", properties: { hand: { enum: ["rock"] } } },
      sealed: ["hand"],
    },
  ]);
  agent = await connect("2025-11-25", (await host.chat(FIXTURE, ...Object.keys(made), "odd")).url);
  tools = new Map((await agent.tools()).map((tool) => [tool.name, tool]));
});
after(async () => {
  await agent?.close();
  await host?.close();
});

/** Checks a subschema for what has made a provider refuse a request. */
function assertPortable(schema, top) {
  for (const keyword of [
    "oneOf",
    "allOf",
    "not",
    "const",
    "prefixItems",
    "$schema",
    "definitions",
    "discriminator",
  ]) {
    assert.ok(!(keyword in schema), `${keyword} in ${JSON.stringify(schema)}`);
  }
  if ([schema.type].flat().includes("array")) assert.equal(schema.items?.constructor, Object);
  if (schema.$ref) assert.ok(top.$defs[schema.$ref.replace("#/$defs/", "")]);
  assert.doesNotMatch(schema.format ?? "", /int/);
  const named = [...Object.values(schema.properties ?? {}), ...Object.values(schema.$defs ?? {})];
  for (const inner of [...named, ...(schema.anyOf ?? []), schema.items ?? []].flat())
    assertPortable(inner, top);
}

test("every tool is one object with properties, under a name that providers take", () => {
  for (const { name, inputSchema } of tools.values()) {
    assert.match(name, /^[a-zA-Z_][\w-]{0,44}$/);
    assert.deepEqual([inputSchema.type, typeof inputSchema.properties], ["object", "object"], name);
    assert.ok(!["anyOf", "enum", "$ref"].some((keyword) => keyword in inputSchema), name);
    assertPortable(inputSchema, inputSchema);
  }
});

for (const [maker, app] of Object.entries({
  serde: FIXTURE,
  zod: "zod",
  "zod's draft 7": "zod-draft7",
  pydantic: "pydantic",
})) {
  test(`action dispatch by ${maker} shows its tag, and what each action requires`, () => {
    const { properties, required, description } = tools.get(`${app}__dispatch`).inputSchema;
    assert.deepEqual([properties.action.enum, required], [["move", "say", "resign"], ["action"]]);
    assert.equal(properties.to.properties.row.type, "integer");
    assert.match(description, /"move" requires: to\.\n.*"say" requires: text\./);
  });

  test(`arguments are checked against the original schemas of ${maker}`, async () => {
    const own = Object.entries(CASES).filter(([name]) => tools.has(`${app}__${name}`));
    assert.ok(own.length >= 5);
    for (const [name, [valid, invalid, fault]] of own) {
      const result = await agent.call(`${app}__${name}`, valid);
      assert.ok(!result.isError, `${name}: ${result.content[0].text}`);
      const { properties } = tools.get(`${app}__${name}`).inputSchema;
      assert.ok(name === "dictionary" || Object.keys(valid).every((key) => key in properties), name);
      if (invalid) assert.match(await agent.text(`${app}__${name}`, invalid), fault);
    }
  });
}

test("the same name in two apps is two tools", async () => {
  assert.equal(await agent.text(`${FIXTURE}__nothing`), "done");
  assert.equal(await agent.text("zod__nothing"), "[]");
});

test("a name with a dot fails the load, with the tool and the cause", async () => {
  await install("dotted", [{ name: "files.read" }]);
  await assert.rejects(host.chat("dotted"), /load_failed.*files\.read|files\.read.*load_failed/);
});

// The client itself refuses a result that lacks structured content, or whose content does not fit.
test("a tool with an output schema gives structured content that fits it", async () => {
  const counted = await agent.call(`${FIXTURE}__count`);
  assert.deepEqual(
    [counted.structuredContent, counted.content[0].text],
    [{ kind: "first" }, '{"kind":"first"}'],
  );
  for (const name of ["odd__zod", "odd__pydantic", "odd__anything"]) {
    const give = (result) => agent.call(name, { program: [{ op: "result", ...result }] });
    assert.deepEqual((await give({ structured: { id: 1 } })).structuredContent, { id: 1 });
    assert.ok((await give({})).isError);
    assert.ok((await give({ structured: { why: "no" }, isError: true })).isError);
  }
  assert.ok((await agent.call("odd__zod", { program: [{ op: "result", structured: { id: "a" } }] })).isError);
});

test("annotations are passed on, and wrong ones cost no list", () => {
  assert.deepEqual(tools.get("odd__zod").annotations, { readOnlyHint: true });
  assert.equal(tools.get("odd__pydantic").annotations, undefined);
});

test("an error does not repeat a sealed argument", async () => {
  const result = await agent.call("odd__throw", { hand: "a secret" });
  assert.ok(result.isError);
  assert.doesNotMatch(JSON.stringify(result), /a secret/);
});

// Routes that use the globals which the SDK adds to the engine.

import { marked } from "marked";
import { app, Refusal } from "wakehost";

console.warn("at top level", { list: [1, "two"], big: 3n, map: new Map([["k", null]]) });

const sleep = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));

app.get("/order", async () => {
  const seen: unknown[] = [];
  const timers = Promise.all([
    sleep(0).then(() => seen.push("soon")),
    sleep(5).then(() => seen.push("late")),
  ]);
  clearTimeout(setTimeout(() => seen.push("cleared")));
  queueMicrotask(() => seen.push("job"));
  seen.push("now");
  await timers;
  async function* count() {
    yield 1;
    yield await Promise.any([Promise.reject(0), Promise.resolve(2)]);
  }
  for await (const number of count()) seen.push(number);
  const [{ status }] = await Promise.allSettled([Promise.reject(0).finally(() => seen.push("finally"))]);
  return [...seen, status, await Promise.race([sleep(60_000), "raced"])];
});

app.post("/leave-timer", (ctx) => {
  setTimeout(() => ctx.store.set("late", true));
});
app.post("/forget-await", (ctx) => {
  (async () => {
    ctx.store.set("half", true);
    await 0;
    throw new Error("nobody awaited this");
  })();
});
app.get("/never", () => new Promise(() => {}));
app.get("/after-await", async () => {
  await sleep(0);
  throw new RangeError("too late", { cause: new Error("the cause") });
});

app.get("/text", () => {
  const bytes = new TextEncoder().encode("aé世🎲\ud800");
  const decoder = new TextDecoder();
  const into = new TextEncoder().encodeInto("aé世🎲", new Uint8Array(9));
  return {
    bytes: bytes.toHex(),
    streamed: Array.from(bytes, (byte) => decoder.decode(Uint8Array.of(byte), { stream: true })).join(""),
    mended: new TextDecoder().decode(Uint8Array.fromHex("efbbbf61e4b8ff62eda080f09f")),
    into: [into.read, into.written],
  };
});

app.get("/web", (ctx) => {
  const url = new URL("../c d?x=1#top", "https://bücher.example:443/a/b/");
  url.searchParams.set("q", ctx.query.get("q") ?? "");
  const cloned = structuredClone({ set: new Set([1]), at: new Date(0) });
  return { href: url.href, cloned: [cloned.set.has(1), cloned.at], html: marked.parse("*hi*") };
});

app.get("/uuid", () => crypto.randomUUID());

app.post("/fetch", async (ctx) => {
  const { url, timeout, ...init } = ctx.json<RequestInit & { url: string; timeout?: number }>();
  try {
    const response = await fetch(url, { ...init, signal: AbortSignal.timeout(timeout ?? 60_000) });
    const { status, redirected, headers } = response;
    return { status, redirected, mark: headers.get("x-mark"), text: await response.text() };
  } catch (error) {
    throw new Refusal(String(error), { status: 502 });
  }
});
app.post("/fetch-large", async (ctx) => {
  const upload = () => fetch(ctx.text(), { method: "PUT", body: `${"x".repeat(1_500_000)}the end` });
  return (await Promise.all([upload(), upload()])).map(({ status }) => status);
});
app.post("/fetch-and-leave", async (ctx) => {
  fetch(ctx.text());
});

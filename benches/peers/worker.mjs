// One app as a SQLite-backed Durable Object. workerd holds each reply until the writes before it are synced.
import { DurableObject } from "cloudflare:workers";

export class App extends DurableObject {
  state = this.ctx.storage.kv.get("state") ?? "";

  /** @param {Request} request */
  async fetch(request) {
    const { kv } = this.ctx.storage;
    if (request.method === "GET") return new Response(this.state);
    if (request.method === "PUT") {
      this.state = await request.text();
      kv.put("state", this.state);
      return new Response(null, { status: 204 });
    }
    const count = (kv.get("count") ?? 0) + 1;
    kv.put("count", count);
    return new Response(String(count));
  }
}

export default {
  /**
   * @param {Request} request
   * @param {{ APP: { getByName(name: string): App } }} env
   */
  fetch: (request, env) => env.APP.getByName("bench").fetch(request),
};

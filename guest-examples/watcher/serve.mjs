// Something to watch: serves the last line that you typed. node serve.mjs [PORT]

import { createServer } from "node:http";
import { createInterface } from "node:readline";

let status = "All builds pass.";
createInterface(process.stdin).on("line", (line) => {
  status = line;
});

const server = createServer((_, response) => {
  response.setHeader("content-type", "text/plain; charset=utf-8");
  response.end(`${status}\n`);
});
server.listen(Number(process.argv[2] ?? 8377), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${server.address().port}/ says "${status}" Type a line to change that.`);
});

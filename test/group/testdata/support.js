// The application's side of the protocol in ../doc.go.
const { once } = require("node:events");
const { setTimeout: sleep } = require("node:timers/promises");

const password = process.env.PASSWORD;
const sentinels = process.env.NODES.split(",").map((node) => ({ host: node.split(":")[0], port: Number(node.split(":")[1]) }));
exports.connection = { name: "cairn", sentinels, password, sentinelPassword: password };

// Clients report each failed attempt to reconnect as an error event.
exports.logErrors = (emitter) => emitter.on("error", (error) => console.error(String(error)));

// Calls step with 0, 1 and so on, until some calls after the kill, and then check with their count.
exports.run = async (step, check) => {
  let count = 0;
  let end = Infinity;
  once(process.stdin, "data").then(() => (end = count + 10));
  while (count < end) {
    await step(count++);
    if (count === 10) console.log("ready");
    await sleep(20);
  }
  await check(count);
  process.stdout.write("done\n", () => process.exit(0));
};

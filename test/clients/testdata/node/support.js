// The application's side of the protocol in ../../doc.go.
const { once } = require("node:events");
const { setTimeout: sleep } = require("node:timers/promises");

exports.port = Number(process.env.PORT);

// Returns once the server has been killed and is serving again.
exports.crash = async () => {
  console.log("crash");
  await once(process.stdin, "data");
};

exports.until = async (condition) => {
  while (!(await condition())) await sleep(10);
};

// Clients report each failed attempt to reconnect as an error event.
exports.logErrors = (emitter) => emitter.on("error", (error) => console.error(String(error)));

exports.run = (application) =>
  application().then(() => process.stdout.write("done\n", () => process.exit(0)));

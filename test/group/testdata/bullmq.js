const { deepStrictEqual: equal } = require("node:assert");
const { setTimeout: sleep } = require("node:timers/promises");
const { Queue, Worker } = require("bullmq");
const { connection, logErrors, run } = require("./support");

const queue = logErrors(new Queue("work", { connection: { ...connection, maxRetriesPerRequest: null } }));
// A job that was handed out as the primary died has stalled. By default, it would run again only after a minute.
const stalls = { lockDuration: 2000, stalledInterval: 1000, maxStalledCount: 100 };
logErrors(new Worker("work", async (job) => job.data.n ** 2, { connection, ...stalls }));

run(
  (n) => queue.add("square", { n }, { jobId: `job-${n}` }),
  async (count) => {
    while ((await queue.getCompletedCount()) < count) await sleep(50);
    for (let n = 0; n < count; n++) equal((await queue.getJob(`job-${n}`)).returnvalue, n ** 2);
  },
);

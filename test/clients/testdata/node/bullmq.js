const { deepStrictEqual: equal, ok } = require("node:assert");
const { FlowProducer, Queue, QueueEvents, Worker } = require("bullmq");
const { crash, logErrors, port, run, until } = require("./support");

const options = { connection: { host: "127.0.0.1", port } };
const delay = 1500;

const handlers = {
  square: (job) => job.data.n ** 2,
  late: (job) => Date.now() - job.timestamp,
  flaky: (job) => {
    if (job.attemptsMade < 2) throw new Error("not yet");
    return "third time";
  },
  doomed: () => {
    throw new Error("never");
  },
  sum: async (job) => Object.values(await job.getChildrenValues()).reduce((a, b) => a + b),
};

run(async () => {
  const queue = logErrors(new Queue("work", options));
  const flows = logErrors(new FlowProducer(options));
  const square = (n) => ({ name: "square", queueName: "work", data: { n } });

  // All of this is queued before there is a worker.
  const plain = await queue.addBulk(Array.from({ length: 50 }, (_, n) => ({ name: "square", data: { n }, opts: { priority: n % 3 } })));
  const late = await queue.add("late", {}, { delay });
  const flaky = await queue.add("flaky", {}, { attempts: 3, backoff: { type: "exponential", delay: 20 } });
  const doomed = await queue.add("doomed", {}, { attempts: 2 });
  const flow = await flows.add({ name: "sum", queueName: "work", children: [square(3), square(4)] });
  await queue.upsertJobScheduler("yearly", { pattern: "0 0 1 1 *" }, square(0));
  const queued = await queue.getJobCounts();
  equal([queued.waiting, queued.prioritized, queued.delayed, queued["waiting-children"]], [21, 33, 2, 1]);

  await crash();

  equal(await queue.getJobCounts(), queued);
  const events = logErrors(new QueueEvents("work", { ...options, lastEventId: "0" }));
  const completed = [];
  events.on("completed", ({ jobId }) => completed.push(jobId));
  logErrors(new Worker("work", async (job) => handlers[job.name](job), options));
  await until(async () => completed.length >= 55 && (await queue.getFailedCount()) === 1);
  equal(new Set(completed).size, 55);

  // The worker and the listener are now blocked in the server, and must find their way back.
  await crash();

  const stored = (job) => queue.getJob(job.id);
  for (const job of plain) equal((await stored(job)).returnvalue, job.data.n ** 2);
  ok((await stored(late)).returnvalue >= delay);
  equal([(await stored(flaky)).returnvalue, (await stored(flaky)).attemptsMade], ["third time", 3]);
  equal([await doomed.getState(), (await stored(doomed)).failedReason], ["failed", "never"]);
  equal((await stored(flow.job)).returnvalue, 25);
  equal((await queue.getJobSchedulers()).map(({ key }) => key), ["yearly"]);
  equal(await (await queue.add("square", { n: 12 })).waitUntilFinished(events), 144);
  equal(await queue.getCompletedCount(), 56);
  await until(async () => (await queue.getWorkersCount()) === 1);
});

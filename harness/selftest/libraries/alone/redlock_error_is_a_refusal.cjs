// redlock, on the Redis at $TARGET: a failed connection gives the same error as a lock that is held.
'use strict';

const assert = require('node:assert');
const { Redis } = require('ioredis');
// @ts-expect-error: it has no types.
const Redlock = require('redlock');

async function main() {
  const redis = new Redis(new URL(String(process.env.TARGET)).pathname);
  const redlock = new Redlock([redis], { retryCount: 0 });
  const refusal = { name: 'LockError', message: /^Exceeded 0 attempts/ };

  const lock = await redlock.lock('k', 60000);
  await assert.rejects(redlock.lock('k', 60000), refusal);
  await lock.unlock();

  redis.disconnect();
  await assert.rejects(redlock.lock('k', 60000), refusal); // expected the connection's error
}

main();

// redlock, on the Redis at $TARGET: an extend that meets an error lets go of the lock.
'use strict';

const assert = require('node:assert');
const { Redis } = require('ioredis');
// @ts-expect-error: it has no types.
const Redlock = require('redlock');

async function main() {
  const redis = new Redis(new URL(String(process.env.TARGET)).pathname);
  const redlock = new Redlock([redis], { retryCount: 0 });
  const lock = await redlock.lock('k', 60000);

  // The next request fails, as when its reply is lost.
  redlock.servers = [{ evalsha: (/** @type {any[]} */ ...[, , done]) => fail(done) }];
  /** @param {(error: Error) => void} done */
  function fail(done) {
    redlock.servers = [redis];
    done(new Error('read ECONNRESET'));
  }

  await assert.rejects(lock.extend(60000), { name: 'LockError' });
  await redlock.lock('k', 60000); // expected to be refused: the holder had a minute left
  redis.disconnect();
}

main();

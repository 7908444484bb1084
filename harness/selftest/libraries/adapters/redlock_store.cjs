// redlock on one Redis, through ioredis.
'use strict';

const { serve } = require('../../../bridges/node/cachetest_bridge.cjs');
const { Redis } = require('ioredis');
// @ts-expect-error: it has no types.
const Redlock = require('redlock');

/** @typedef {{timeoutMs: number}} Call */

// redlock refuses a lock that would have run out by the time that the server has answered.
const SHORTEST_LIFE = 200;

/** Takes the kit's owner for its random token, so that another process can let the lock go. */
class OwnedRedlock extends Redlock {
  /** @param {Redis} redis @param {Buffer} owner */
  constructor(redis, owner) {
    super([redis], { retryCount: 0 });
    this.token = owner.toString('hex');
  }

  _random() {
    return this.token;
  }

  /**
   * A refused attempt unlocks its own token. A random one is never the holder's, and nor is this.
   *
   * @type {(server: Redis, name: string, args: unknown[], done: Function) => void}
   */
  _executeScript(server, name, args, done) {
    const sent = this.isRefused ? [...args.slice(0, -1), super._random()] : args;
    super._executeScript(server, name, sent, (/** @type {unknown[]} */ ...[error, answer]) => {
      this.isRefused = name === 'lockScript' && answer === 0;
      done(error, answer);
    });
  }
}

/** @param {Promise<unknown>} attempt */
async function succeeds(attempt) {
  try {
    await attempt;
    return true;
  } catch (error) {
    if (error instanceof Redlock.LockError) return false;
    throw error;
  }
}

/** @param {number} expires */
const lifetime = (expires) => Math.max(expires - Date.now(), SHORTEST_LIFE);

class Store {
  #redis;
  #prefix;

  /** @param {{name: string, target: string | null}} space */
  constructor(space) {
    const path = new URL(String(space.target)).pathname;
    this.#redis = new Redis({ path, maxRetriesPerRequest: 0 });
    this.#prefix = `${space.name}:`;
  }

  /**
   * The Lock as its owner has it, who may have taken it in another process.
   *
   * @param {Buffer} key
   * @param {Buffer} owner
   * @param {Call} call
   */
  #lock(key, owner, call) {
    this.#redis.options.commandTimeout = call.timeoutMs || undefined;
    const redlock = new OwnedRedlock(this.#redis, owner);
    return new Redlock.Lock(redlock, this.#prefix + key.toString('hex'), redlock.token, Infinity);
  }

  /**
   * @param {Buffer} key
   * @param {Buffer} value
   * @param {number} expires
   * @param {number} now
   * @param {Call} call
   */
  add(key, value, expires, now, call) {
    const { redlock, resource } = this.#lock(key, value, call);
    return succeeds(redlock.lock(resource, lifetime(expires)));
  }

  /**
   * @param {Buffer} key
   * @param {Buffer} value
   * @param {Call} call
   */
  deleteIf(key, value, call) {
    return succeeds(this.#lock(key, value, call).unlock());
  }

  /**
   * @param {Buffer} key
   * @param {Buffer} value
   * @param {number} expires
   * @param {number} now
   * @param {Call} call
   */
  extend(key, value, expires, now, call) {
    return succeeds(this.#lock(key, value, call).extend(lifetime(expires)));
  }

  close() {
    this.#redis.disconnect();
  }
}

const traits = { shared: true, ownClock: true, clockGrainMs: SHORTEST_LIFE + 5 };
serve(Store, traits, { name: 'redlock' });

// node-cache. It has nothing to build add or deleteIf from.
'use strict';

const { serve } = require('../../../bridges/node/cachetest_bridge.cjs');
const NodeCache = require('node-cache');

/**
 * 0 is forever, and a row with less than that is dead.
 *
 * @param {number} expires
 */
function secondsUntil(expires) {
  return expires === Infinity ? 0 : (expires - Date.now()) / 1000 || -1;
}

class Store {
  #cache = new NodeCache();

  /** @param {string} key */
  get(key) {
    return this.#cache.get(key);
  }

  /**
   * @param {string} key
   * @param {Buffer} value
   * @param {number} expires
   */
  set(key, value, expires) {
    this.#cache.set(key, value, secondsUntil(expires));
  }

  /** @param {string} key */
  delete(key) {
    this.#cache.del(key);
  }

  /**
   * @param {string} key
   * @param {number} expires
   * @param {number} now
   */
  touch(key, expires, now) {
    return this.#cache.ttl(key, secondsUntil(expires));
  }

  clear() {
    this.#cache.flushAll();
  }

  close() {
    this.#cache.close();
  }
}

const traits = { ownClock: true, clockGrainMs: 2, forever: true, textKeys: true };
serve(Store, traits, { name: 'node-cache' });

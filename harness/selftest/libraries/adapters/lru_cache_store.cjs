// lru-cache. It has nothing to build add or deleteIf from.
'use strict';

const { serve } = require('../../../bridges/node/cachetest_bridge.cjs');
const { LRUCache } = require('lru-cache');

const CAPACITY = 500;

class Store {
  /** @type {LRUCache<string, Buffer>} */
  #cache = new LRUCache({ max: CAPACITY });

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
    const ttl = expires - Date.now();
    if (ttl <= 0) this.delete(key);
    else this.#cache.set(key, Buffer.from(value), { ttl: ttl === Infinity ? 0 : ttl });
  }

  /** @param {string} key */
  delete(key) {
    this.#cache.delete(key);
  }

  clear() {
    this.#cache.clear();
  }
}

const clock = { ownClock: true, clockGrainMs: 2, forever: true };
serve(Store, { ...clock, evicts: true, capacity: CAPACITY, textKeys: true }, { name: 'lru-cache' });

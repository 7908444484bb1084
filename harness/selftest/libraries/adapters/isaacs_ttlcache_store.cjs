// @isaacs/ttlcache. It has nothing to build add or deleteIf from.
'use strict';

const { serve } = require('../../../bridges/node/cachetest_bridge.cjs');
const { TTLCache } = require('@isaacs/ttlcache');

class Store {
  // Without this option, a row lives until a timer has fired.
  /** @type {TTLCache<string, Buffer>} */
  #cache = new TTLCache({ checkAgeOnGet: true });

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
    else this.#cache.set(key, Buffer.from(value), { ttl });
  }

  /** @param {string} key */
  delete(key) {
    this.#cache.delete(key);
  }

  clear() {
    this.#cache.clear();
  }

  close() {
    this.#cache.cancelTimer();
  }
}

const traits = { ownClock: true, clockGrainMs: 2, forever: true, textKeys: true };
serve(Store, traits, { name: '@isaacs/ttlcache' });

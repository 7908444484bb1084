// Keyv on its default Map. It has nothing to build add or deleteIf from.
'use strict';

const { serve } = require('../../../bridges/node/cachetest_bridge.cjs');
const { Keyv } = require('keyv');

class Store {
  #keyv = new Keyv({ throwOnErrors: true });

  /** @param {Buffer} key */
  get(key) {
    return this.#keyv.get(key.toString('hex'));
  }

  /**
   * @param {Buffer} key
   * @param {Buffer} value
   * @param {number} expires
   */
  set(key, value, expires) {
    // To Keyv a time to live of 0 is forever.
    const ttl = expires - Date.now();
    return ttl > 0 ? this.#keyv.set(key.toString('hex'), value, ttl) : this.delete(key);
  }

  /** @param {Buffer} key */
  delete(key) {
    return this.#keyv.delete(key.toString('hex'));
  }

  clear() {
    return this.#keyv.clear();
  }
}

serve(Store, { ownClock: true, clockGrainMs: 2 }, { name: 'Keyv' });

// A store that keeps every promise: a Map. Replace its insides with yours.
'use strict';

const { serve } = require('./cachetest_bridge.cjs');

/** Times are Unix milliseconds. Any method may be async. */
class Store {
  // The constructor is given the space, which a store on a disk or a server keeps apart from others.
  /** @type {Map<string, {value: Buffer, expires: number}>} */
  #rows = new Map();

  /**
   * @param {Buffer} key
   * @param {number} now
   */
  get(key, now) {
    const row = this.#rows.get(key.toString('hex'));
    return row && now < row.expires ? row.value : undefined;
  }

  /**
   * @param {Buffer} key
   * @param {Buffer} value only lent, so it is copied
   * @param {number} expires
   */
  set(key, value, expires) {
    this.#rows.set(key.toString('hex'), { value: Buffer.from(value), expires });
  }

  /**
   * An await between the check and the write would let two callers both take the lock.
   *
   * @param {Buffer} key
   * @param {Buffer} value
   * @param {number} expires
   * @param {number} now
   */
  add(key, value, expires, now) {
    if (this.get(key, now)) return false;
    this.set(key, value, expires);
    return true;
  }

  /** @param {Buffer} key */
  delete(key) {
    this.#rows.delete(key.toString('hex'));
  }

  /**
   * @param {Buffer} key
   * @param {Buffer} value
   */
  deleteIf(key, value) {
    if (!this.#rows.get(key.toString('hex'))?.value.equals(value)) return false;
    this.delete(key);
    return true;
  }
}

// Fill in the traits when there is more to claim, such as { shared: true, durable: true }.
serve(Store, {}, { name: '@NAME@' });

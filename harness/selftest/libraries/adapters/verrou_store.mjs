// Verrou's locks, on its memory store.
import { serve } from '../../../bridges/node/cachetest_bridge.cjs';

// The bridge can pause only the modules that are loaded after it.
const { LockFactory, E_LOCK_NOT_OWNED } = await import('@verrou/core');
const { MemoryStore } = await import('@verrou/core/drivers/memory');

/** @param {Promise<void>} attempt */
async function isOwned(attempt) {
  try {
    await attempt;
    return true;
  } catch (error) {
    if (error instanceof E_LOCK_NOT_OWNED) return false;
    throw error;
  }
}

/** @param {number} expires */
const lifetime = (expires) => Math.max(expires - Date.now(), 1);

class Store {
  #locks = new LockFactory(new MemoryStore());

  /**
   * @param {Buffer} key
   * @param {Buffer} owner
   * @param {number | null} ttl
   */
  #lock(key, owner, ttl = null) {
    const names = { key: key.toString('hex'), owner: owner.toString('hex') };
    return this.#locks.restoreLock({ ...names, ttl, expirationTime: null });
  }

  /**
   * @param {Buffer} key
   * @param {Buffer} value
   * @param {number} expires
   */
  add(key, value, expires) {
    return this.#lock(key, value, lifetime(expires)).acquireImmediately();
  }

  /**
   * @param {Buffer} key
   * @param {Buffer} value
   */
  deleteIf(key, value) {
    return isOwned(this.#lock(key, value).release());
  }

  /**
   * @param {Buffer} key
   * @param {Buffer} value
   * @param {number} expires
   * @param {number} now
   */
  extend(key, value, expires, now) {
    return isOwned(this.#lock(key, value).extend(lifetime(expires)));
  }
}

serve(Store, { ownClock: true, clockGrainMs: 2 }, { name: 'Verrou' });

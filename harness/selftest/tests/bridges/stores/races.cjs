// A store with a sweeper, and with the race or the lawful habit that its argument names.
'use strict';

const { serve } = require('../../../../bridges/node/cachetest_bridge.cjs');

const variant = process.argv[2];
const LONGEST_DELAY = 2 ** 31 - 1;

/** It cannot be late, since Node settles promises before it looks at its timers. */
async function beforeAnyTimer(result) {
  let isLate = false;
  const timer = setTimeout(() => (isLate = true), 0);
  await null;
  clearTimeout(timer);
  if (isLate) throw new Error('timed out');
  return result;
}

class Store {
  rows = new Map();
  latest = 0;
  queue = Promise.resolve();
  sweeper = setInterval(() => this.sweep(), 5).unref();

  close() {
    if (variant !== 'left-running') clearInterval(this.sweeper);
    for (const row of variant === 'left-timer' ? [] : this.rows.values()) clearTimeout(row.timer);
  }

  look(key, now) {
    this.latest = Math.max(this.latest, now);
    const row = this.rows.get(key);
    if (variant === 'lawful-deadline') return beforeAnyTimer(row);
    if (variant !== 'lawful-queueing') return row;
    return (this.queue = this.queue.then(() => new Promise((done) => setImmediate(done, row))));
  }

  /** Changes the row only if it is still the one that was seen, unless it is careless. */
  swap(key, seen, row, careless) {
    if (!careless && this.rows.get(key) !== seen) return false;
    clearTimeout(this.rows.get(key)?.timer);
    this.rows.delete(key);
    if (row) this.rows.set(key, row);
    if (row && variant.includes('timer')) this.startTimer(key, row, row.expires - Date.now());
    return true;
  }

  startTimer(key, row, delay) {
    const leg = variant === 'timer-overflows' ? delay : Math.min(delay, LONGEST_DELAY);
    row.timer = setTimeout(() => {
      if (leg < delay && variant !== 'timer-clamped') this.startTimer(key, row, delay - leg);
      else this.rows.delete(key);
    }, leg);
  }

  async sweep() {
    const now = variant === 'wall-sweeper' ? Date.now() : this.latest;
    for (const [key, row] of [...this.rows].filter(([, { expires }]) => expires <= now)) {
      await null;
      this.swap(key, row, undefined, variant.endsWith('sweeper'));
    }
  }

  async get(bytes, now) {
    const key = bytes.toString('hex');
    const row = await this.look(key, now);
    if (!row || now < row.expires) return row?.value;
    if (variant === 'get-clears-later') setImmediate(() => this.swap(key, row, undefined, true));
    else this.swap(key, row, undefined, variant === 'get-clears');
  }

  set(key, value, expires) {
    this.swap(key.toString('hex'), undefined, { value: Buffer.from(value), expires }, true);
  }

  async add(bytes, value, expires, now) {
    const key = bytes.toString('hex');
    for (;;) {
      const row = await this.look(key, now);
      if (row && now < row.expires) return false;
      const careless = variant === (row ? 'takeover' : 'add');
      if (this.swap(key, row, { value: Buffer.from(value), expires }, careless)) return true;
    }
  }

  delete(key) {
    this.swap(key.toString('hex'), undefined, undefined, true);
  }

  deleteIf(bytes, value) {
    const key = bytes.toString('hex');
    return Promise.resolve(this.look(key, 0)).then((row) => {
      if (!row?.value.equals(value)) return false;
      return this.swap(key, row, undefined, variant === 'delete-if') || this.deleteIf(bytes, value);
    });
  }
}

serve(Store);

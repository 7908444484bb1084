// A noisy store that is lawful but for the flaw that its argument names.
import { Full, serve } from '../../../../bridges/node/cachetest_bridge.cjs';
import fs from 'node:fs';

const flaw = process.argv[2];

class Cache {
  rows = new Map();

  constructor(space) {
    fs.writeSync(1, `opening ${space.name}\n`);
    if (space.target) throw new Error(`no route to ${space.target}`);
  }

  live(key, now) {
    const row = this.rows.get(key.toString('hex'));
    return row && now < row.expires ? row.value : undefined;
  }

  async get(key, now) {
    if (flaw === 'crashes') {
      await new Promise(() => setImmediate(() => { throw new Error('lost my marbles'); }));
    }
    return this.live(key, now);
  }

  async set(key, value, expires, call) {
    if (flaw === 'fails') throw new Error(`disk on fire, with ${call.timeoutMs / 60000}m0s to go`);
    if (flaw === 'full') throw new Full();
    if (flaw !== 'keeps-buffer') value = Buffer.from(value);
    this.rows.set(key.toString('hex'), { value, expires });
  }

  async delete(key) {
    this.rows.delete(key.toString('hex'));
  }

  close() {
    console.log('closing');
  }
}

class Store extends Cache {
  async add(key, value, expires, now) {
    if (flaw === 'races' ? await this.get(key, now) : this.live(key, now)) return false;
    await this.set(key, value, expires);
    return true;
  }

  async deleteIf(key, value) {
    const row = this.rows.get(key.toString('hex'));
    if (!row || !(row.value.equals(value) || flaw === 'any-owner')) return false;
    await this.delete(key);
    return true;
  }

  async prune(now) {
    for (const [key, row] of this.rows) if (row.expires <= now) this.rows.delete(key);
  }
}

class Partial extends Cache {
  touch(key) {
    throw new Error(`this is not the kit's touch of ${key}`);
  }
}

class Lock {
  add() {}
  deleteIf() {}
  extend() {}
}

class Echo extends Cache {
  extend(key, value, expires, now) {
    throw new Error(`extend ${key} ${value} ${expires} ${now}`);
  }

  touch(key, expires) {
    return expires === Infinity;
  }

  increment(key, by, expires, now) {
    return by + expires - now;
  }

  clear() {
    throw new Error('clear');
  }
}

console.log('starting');
setInterval(() => {}, 1000); // as a connection would, this keeps the event loop busy
const echo = flaw === 'echo';
const traits = { maxValueSize: 70000, synced: echo, forever: echo, textKeys: echo };
serve({ partial: Partial, lock: Lock, echo: Echo }[flaw] ?? Store, traits, {
  name: 'noisy',
  drop: (space) => console.log(`dropping ${space.dir}/${space.name}`),
});

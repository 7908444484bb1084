// A shared store with a file for each row, lawful but for the flaw that its argument names.
// Node cannot lock a file, so it has no add or deleteIf.
import { serve } from '../../../../bridges/node/cachetest_bridge.cjs';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';

const flaw = process.argv[2];

class Files {
  constructor(space) {
    this.path = (key) => `${space.dir}/${key.toString('hex')}`;
  }

  async get(key, now) {
    try {
      const row = await fs.readFile(this.path(key));
      return row.length >= 8 && now < row.readDoubleBE() ? row.subarray(8) : undefined;
    } catch (error) {
      if (error.code === 'ENOENT' || flaw === 'hides-errors') return undefined;
      throw error;
    }
  }

  async set(key, value, expires) {
    const row = Buffer.concat([Buffer.alloc(8), value]);
    row.writeDoubleBE(expires);
    const draft = this.path(key) + (flaw === 'in-place' ? '' : randomUUID());
    await fs.writeFile(draft, row);
    await fs.rename(draft, this.path(key));
  }

  async delete(key) {
    await fs.unlink(this.path(key)).catch((error) => {
      if (error.code !== 'ENOENT') throw error;
    });
  }
}

serve(Files, { shared: true, durable: true });

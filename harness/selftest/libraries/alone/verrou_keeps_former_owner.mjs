// Verrou's memory store: a lock that is taken over still belongs to its former holder.
import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { LockFactory } from '@verrou/core';
import { MemoryStore } from '@verrou/core/drivers/memory';

const locks = new LockFactory(new MemoryStore());
const former = locks.createLock('k', 10);
const holder = locks.createLock('k', 60000);
assert(await former.acquireImmediately());
await sleep(30);
assert(await holder.acquireImmediately());

await assert.rejects(holder.release(), { code: 'E_LOCK_NOT_OWNED' }); // expected to succeed
await former.release(); // expected E_LOCK_NOT_OWNED
assert(await locks.createLock('k').acquireImmediately()); // a second holder

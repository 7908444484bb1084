// Verrou's memory store: extend brings an expired lock back.
import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { LockFactory } from '@verrou/core';
import { MemoryStore } from '@verrou/core/drivers/memory';

const locks = new LockFactory(new MemoryStore());
const lock = locks.createLock('k', 10);
assert(await lock.acquireImmediately());
await sleep(30);
assert(!(await lock.isLocked()));
await lock.extend(60000); // expected E_LOCK_NOT_OWNED
assert(await lock.isLocked());

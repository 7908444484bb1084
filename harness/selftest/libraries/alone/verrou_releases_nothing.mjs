// Verrou's memory store: release succeeds on a lock that was never taken.
import assert from 'node:assert';
import { LockFactory } from '@verrou/core';
import { MemoryStore } from '@verrou/core/drivers/memory';

const locks = new LockFactory(new MemoryStore());
await assert.doesNotReject(locks.createLock('k').release()); // expected E_LOCK_NOT_OWNED

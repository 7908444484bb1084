// lru-cache: it evicts a live row while an expired one holds a place.
'use strict';

const assert = require('node:assert');
const { LRUCache } = require('lru-cache');

const cache = new LRUCache({ max: 2 });
cache.set('live', 'a', { ttl: 60000 });
cache.set('expired', 'b', { ttl: 1 });
setTimeout(() => {
  cache.set('new', 'c', { ttl: 60000 });
  assert.equal(cache.get('live'), undefined); // there was room for it
}, 20);

// node-cache: an empty cache has every key that an object inherits.
'use strict';

const assert = require('node:assert');
const NodeCache = require('node-cache');

const cache = new NodeCache();
assert.equal(cache.has('constructor'), true); // expected false
assert.equal(cache.ttl('constructor', 60), true); // expected false

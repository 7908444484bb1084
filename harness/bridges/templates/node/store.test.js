'use strict';

const assert = require('node:assert');
const { spawnSync } = require('node:child_process');
const { test } = require('node:test');

test('the store keeps the contract', () => {
  const run = spawnSync('make', ['check'], { cwd: __dirname, encoding: 'utf8' });
  assert.strictEqual(run.status, 0, run.stdout + run.stderr);
});

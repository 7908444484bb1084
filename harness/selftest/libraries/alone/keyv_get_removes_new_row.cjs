// Keyv: a get of an expired row removes the row that has just replaced it.
'use strict';

const assert = require('node:assert');
const { setTimeout: sleep } = require('node:timers/promises');
const { Keyv } = require('keyv');

async function main() {
  const keyv = new Keyv();
  await keyv.set('k', 'old', 1);
  await sleep(10);
  const set = keyv.set('k', 'new', 60000);
  await Promise.all([keyv.get('k'), set]);
  assert.equal(await set, true);
  assert.equal(await keyv.get('k'), undefined); // expected 'new'
}

main();

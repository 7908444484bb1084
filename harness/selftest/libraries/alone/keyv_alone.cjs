// What the kit finds in Keyv, shown with Keyv alone.
'use strict';

const assert = require('node:assert');
const { setTimeout: sleep } = require('node:timers/promises');
const { Keyv } = require('keyv');

async function aGetDeletesARowThatWasJustSet() {
  const keyv = new Keyv();
  await keyv.set('k', 'old', 1);
  await sleep(10);
  const set = keyv.set('k', 'new', 60000);
  await Promise.all([keyv.get('k'), set]);
  assert.equal(await set, true);
  assert.equal(await keyv.get('k'), undefined);
}

aGetDeletesARowThatWasJustSet();

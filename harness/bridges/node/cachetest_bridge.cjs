// Lets `cachetest run --exec` test a store written for Node.
// Load this module first: from then on, standard output goes to standard error.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { inspect } = require('node:util');

/**
 * Times are Unix milliseconds. Any method may return a promise. Keys and values are lent until
 * the call has settled, and overwritten after it. A lock may have only add, deleteIf and extend.
 *
 * @typedef {object} Store
 * @property {(key: Key, now: number, call: Call) => Soon<Uint8Array | null | undefined>} [get]
 * @property {(key: Key, value: Buffer, expires: number, call: Call) => unknown} [set]
 * @property {(key: Key, value: Buffer, expires: number, now: number, call: Call) => Soon<boolean>} [add]
 * @property {(key: Key, call: Call) => unknown} [delete]
 * @property {(key: Key, value: Buffer, call: Call) => Soon<boolean>} [deleteIf]
 * @property {(key: Key, value: Buffer, expires: number, now: number, call: Call) => Soon<boolean>} [extend]
 * @property {(key: Key, expires: number, now: number, call: Call) => Soon<boolean>} [touch]
 * @property {(key: Key, by: number, expires: number, now: number, call: Call) => Soon<number>} [increment]
 * @property {(call: Call) => unknown} [clear]
 * @property {(now: number, call: Call) => unknown} [prune]
 * @property {() => unknown} [close]
 */

/** @typedef {any} Key a Buffer of 32 bytes, or with textKeys a string */

/**
 * @template T
 * @typedef {T | Promise<T>} Soon
 */

/**
 * @typedef {object} Call
 * @property {number} timeoutMs how long it may wait on anything outside the store; 0 for no limit
 */

/**
 * @typedef {object} Space which data to open
 * @property {string} name a space not used before is empty
 * @property {string} dir a folder for its files, the same at each open
 * @property {string | null} target the text of --target
 */

/**
 * @typedef {object} Traits what a store claims; each claim is checked
 * @property {boolean} [shared] handles on a space see the same rows, from any process
 * @property {boolean} [durable] a write outlives the process
 * @property {boolean} [evicts] past its capacity it may drop live rows
 * @property {boolean} [ownClock] it ignores now
 * @property {number} [clockGrainMs] with ownClock: how long a row may outlive its time
 * @property {number} [maxValueSize] 0 stands for 1 MiB
 * @property {number} [capacity] live rows it is sure to hold; 0 for no bound
 * @property {boolean} [synced] with durable: a write outlives a power cut
 * @property {boolean} [forever] expires may be Infinity, for a row that never expires
 * @property {boolean} [textKeys] a key is a name: a string of 1 to 200 bytes in UTF-8
 */

/**
 * @typedef {object} Options
 * @property {string} [name] for reports
 * @property {string[]} [methods] those to test; by default the class's, or else the five
 * @property {(space: Space, call: Call) => unknown} [drop] removes a space that nobody has open
 */

/** @typedef {Record<string, any>} Message */

/** @type {Record<string, string[]>} */
const PARAMETERS = {
  get: ['key', 'now'],
  set: ['key', 'value', 'expires'],
  add: ['key', 'value', 'expires', 'now'],
  delete: ['key'],
  deleteIf: ['key', 'value'],
  extend: ['key', 'value', 'expires', 'now'],
  touch: ['key', 'expires', 'now'],
  increment: ['key', 'by', 'expires', 'now'],
  clear: [],
  prune: ['now'],
};
const FIVE = ['get', 'set', 'add', 'delete', 'deleteIf'];

/** What set, add and increment throw when there is no room for another key. */
class Full extends Error {}

/** The store does not have the shape that the bridge calls for. */
class Misfit extends Error {}

/** @returns {number} a descriptor for what was standard output */
function takeStandardOutput() {
  Object.defineProperty(process, 'stdout', { get: () => process.stderr });
  try {
    // Loggers write to the descriptor itself. Node has no dup2, but open takes the lowest free one.
    fs.closeSync(fs.openSync('/dev/stderr', 'a'));
    const replies = fs.openSync('/dev/stdout', 'a');
    fs.closeSync(1);
    fs.openSync('/dev/stderr', 'a');
    return replies;
  } catch {
    return 1; // a socket cannot be opened again
  }
}

const replies = takeStandardOutput();

/** @param {Message} reply */
function send(reply) {
  const line = Buffer.from(`${JSON.stringify(reply)}\n`);
  for (let sent = 0; sent < line.length; ) sent += fs.writeSync(replies, line, sent);
}

/** @param {(line: string) => void} take */
function readLines(take) {
  let unfinished = '';
  process.stdin.setEncoding('utf8').on('data', (/** @type {string} */ chunk) => {
    const lines = chunk.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    lines.forEach(take);
  });
  // A store's open connection or timer would keep the process alive.
  process.stdin.on('end', () => setImmediate(() => process.exit()));
}

/** @param {string} name */
const snakeCase = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

let draws = 0; // starts at the run's seed

/** Draws a number from 0 up to 1, as Math.random would if it could be seeded. */
const chance = () => (Math.imul(++draws, 0x9e3779b9) >>> 0) / 2 ** 32;

/** @type {(() => void) | undefined} */
let waitingRacer;

/** Lets racing calls go in pairs, a few awaits apart. Alone, each would end before the next came. */
async function meetRival() {
  if (waitingRacer) {
    waitingRacer();
  } else {
    await new Promise((resolve) => {
      const timer = setTimeout(() => waitingRacer?.(), 1);
      waitingRacer = () => {
        clearTimeout(timer);
        waitingRacer = undefined;
        resolve(undefined);
      };
    });
  }
  for (let skew = Math.floor(2 ** (chance() * 5)); skew > 1; skew--) await undefined;
}

/** @type {(method: string, outcome: unknown) => Message} */
function fieldsFor(method, outcome) {
  let wanted;
  if (method === 'get') {
    if (outcome instanceof Uint8Array) return { value: Buffer.from(outcome).toString('base64') };
    if (outcome === undefined || outcome === null) return { result: 'no' };
    wanted = 'a Buffer or undefined';
  } else if (method === 'increment') {
    if (typeof outcome === 'bigint' || Number.isInteger(outcome)) return { total: Number(outcome) };
    wanted = 'a whole number';
  } else if (['add', 'deleteIf', 'extend', 'touch'].includes(method)) {
    if (outcome === true || outcome === 1) return {};
    if (outcome === false || outcome === 0) return { result: 'no' };
    wanted = 'true or false';
  } else {
    return {};
  }
  const shown = inspect(outcome, { breakLength: Infinity }).slice(0, 40);
  throw new Misfit(`${method} returned ${shown}, and must return ${wanted}`);
}

/**
 * @param {any} store
 * @param {Message} request
 * @param {Call} call
 * @returns {Promise<Message>}
 */
async function callStore(store, request, call) {
  const method = request.op === 'delete_if' ? 'deleteIf' : request.op;
  const key = Buffer.from(request.key ?? '', 'hex');
  request.key = request.name ?? key;
  request.expires ??= Infinity;
  request.value = Buffer.from(request.value ?? '', 'base64');
  if (request.racing) await meetRival();
  try {
    const outcome = await store[method](...PARAMETERS[method].map((name) => request[name]), call);
    return fieldsFor(method, outcome);
  } finally {
    key.fill('<only lent>');
    request.value.fill('<only lent>');
  }
}

/** @type {(error: unknown) => Message} */
function failure(error) {
  if (error instanceof Full) return { result: 'full' };
  const text = error instanceof Misfit ? error.message : String(error);
  // The trip through a Buffer mends half a surrogate pair, which is not JSON to everyone.
  return { result: 'error', error: Buffer.from(text).toString() };
}

/**
 * A store may have a touch or an extend of its own, which takes fewer arguments. One with its own
 * clock need not declare now.
 *
 * @type {(prototype: any, method: string) => boolean}
 */
function offers(prototype, method) {
  const declared = prototype[method]?.length;
  if (declared === undefined) return false;
  const needed = PARAMETERS[method].filter((name) => name !== 'now');
  if (FIVE.includes(method) || declared === 0 || declared >= needed.length) return true;
  console.error(`cachetest: ${method} is left out, as it is not ${method}(${needed.join(', ')})`);
  return false;
}

/**
 * Answers the kit's calls, and ends the process when it hangs up.
 *
 * @param {(new (space: Space, call: Call) => Store) | ((space: Space, call: Call) => Soon<Store>)} open
 *   the store's class, or a function that returns a store
 * @param {Traits} [traits]
 * @param {Options} [options]
 */
function serve(open, traits = {}, options = {}) {
  const isClass = typeof (open.prototype?.get ?? open.prototype?.add) === 'function';
  const methods =
    options.methods ??
    (isClass ? Object.keys(PARAMETERS).filter((method) => offers(open.prototype, method)) : FIVE);
  const claims = Object.fromEntries(Object.entries(traits).map(([k, v]) => [snakeCase(k), v]));
  /** @type {Map<number, Store>} */
  const stores = new Map();

  /** @type {(request: Message) => Promise<Message>} */
  async function perform(request) {
    const space = { name: request.space, dir: request.dir, target: request.target };
    const call = { timeoutMs: request.timeout_ms };
    switch (request.op) {
      case 'hello':
        draws = request.seed | 0;
        return {
          protocol: 1,
          name: options.name ?? (isClass ? open.name : path.basename(process.argv[1] ?? 'node')),
          methods: [...methods.map(snakeCase), ...(options.drop ? ['drop'] : [])],
          concurrent: true,
        };
      case 'open': {
        const store = isClass
          ? Reflect.construct(open, [space, call])
          : await Reflect.apply(open, undefined, [space, call]);
        const missing = methods.find((method) => typeof store?.[method] !== 'function');
        if (missing) {
          throw new Misfit(`the store has no ${missing}; give serve the methods that it has`);
        }
        stores.set(request.handle, store);
        return { traits: claims };
      }
      case 'close': {
        const store = stores.get(request.handle);
        stores.delete(request.handle);
        await store?.close?.();
        return {};
      }
      case 'drop':
        await options.drop?.(space, call);
        return {};
      default:
        return callStore(stores.get(request.handle), request, call);
    }
  }

  readLines(async (line) => {
    const request = JSON.parse(line);
    const fields = await perform(request).catch(failure);
    send({ id: request.id, result: 'ok', ...fields });
  });
}

module.exports = { Full, serve };

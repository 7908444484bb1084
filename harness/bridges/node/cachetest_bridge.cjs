// Lets `cachetest run --exec` test a store written for Node.
// Load this module first: from then on, standard output goes to standard error.
'use strict';

const { AsyncLocalStorage } = require('node:async_hooks');
const fs = require('node:fs');
const Module = require('node:module');
const path = require('node:path');
const timers = require('node:timers');
const { inspect } = require('node:util');
const { isMainThread } = require('node:worker_threads');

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
const MOST_POINTS = 1024;
const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const LONGEST_DELAY = 2 ** 31 - 1;
const FRAME = /^ +at (?:async |new )?(?:(?:\S+\.)?(\S+)(?: \[.*])? \()?(.+):(\d+):\d+\)?$/gm;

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

// Pausing. A point is the end of an await, or the start of a callback.

/** Follows one call, or the trap, from point to point, and stops where the kit has asked. */
class Watch {
  /** @type {Watch | undefined} for whatever runs outside a call */
  static trap;
  /** @type {Map<number, Watch>} those that have points to list, or a pause to come or to end */
  static looking = new Map();
  /** @type {AsyncLocalStorage<Watch>} on only while any is looking, as it slows every promise */
  static ofCall = new AsyncLocalStorage();

  /** @param {Message} request */
  constructor({ id, trace, pause, point }) {
    this.id = id;
    /** @type {string[] | undefined} */
    this.points = trace ? [] : undefined;
    this.wanted = point;
    this.toGo = pause ?? 0;
    this.isOver = false;
    /** @type {(() => void)[] | undefined} while it is paused */
    this.sleepers = undefined;
    if (trace || pause) Watch.looking.set(id, this);
  }

  /** @type {(point: string, site: Site) => boolean} */
  stopsAt(point, site) {
    if (this.points && this.points.length < MOST_POINTS) this.points.push(point);
    if (this.toGo > 0 && (!this.wanted || this.wanted === point) && --this.toGo === 0) {
      this.sleepers = [];
      send({ id: this.id, result: 'paused', point, place: placeOf(site) });
    }
    return this.sleepers !== undefined;
  }

  /** @param {() => Promise<Message>} perform */
  async follow(perform) {
    const fields = await (Watch.looking.size ? Watch.ofCall.run(this, perform) : perform());
    this.isOver = true;
    if (!this.sleepers) this.resume();
    return { ...fields, points: this.points };
  }

  resume() {
    /** @type {(() => void)[]} */
    const sleepers = this.sleepers ?? [];
    this.sleepers = undefined;
    if (Watch.trap === this) Watch.trap = undefined;
    if (Watch.looking.delete(this.id) && !Watch.looking.size) Watch.ofCall.disable();
    for (const wake of sleepers) wake();
  }

  /** @param {Message} request */
  static setTrap(request) {
    const former = Watch.trap;
    Watch.trap = new Watch(request);
    former?.resume();
  }
}

/** @typedef {{stack?: string, call?: Watch}} Site where a wait began, and in which call */

/** @param {Function} below the function that the store has just called */
function siteOf(below) {
  /** @type {Site} */
  const site = { call: Watch.ofCall.getStore() };
  Error.captureStackTrace(site, below);
  return site;
}

/** @type {(site: Site | undefined) => string} its innermost line, and the store's own above it */
function placeOf(site) {
  const frames = [...String(site?.stack).matchAll(FRAME)].filter(
    ([, , file]) => file !== __filename && !file.startsWith('node:'),
  );
  const own = frames.find(([, , file]) => !file.includes('/node_modules/'));
  return [...new Set([own ?? frames[0], frames[0]])]
    .map((frame) => (frame ? frame : ['', '', 'a callback']))
    .map(([, name, file, line]) => [path.basename(file), line && `:${line}`, name && ` in ${name}`])
    .map((parts) => parts.join(''))
    .join(', inside ');
}

/** @type {(point: string, site: Site, proceed: () => void) => void} at once, unless it is to pause */
function pass(point, site, proceed) {
  const watch = site.call && !site.call.isOver ? site.call : Watch.trap;
  if (watch?.stopsAt(point, site)) watch.sleepers?.push(() => pass(point, site, proceed));
  else proceed();
}

const { then } = Promise.prototype;

/** @type {(awaited: unknown, point: string, site: Site) => Promise<unknown>} */
function pausingAfter(awaited, point, site) {
  return new Promise((resolve, reject) => {
    then.call(
      Promise.resolve(awaited),
      (value) => pass(point, site, () => resolve(value)),
      (error) => pass(point, site, () => reject(error)),
    );
  });
}

/** @param {unknown} awaited each await in the store's code is rewritten to go through here */
function atAwait(awaited) {
  return Watch.looking.size ? pausingAfter(awaited, 'await', siteOf(atAwait)) : awaited;
}

/**
 * Returns the source with its awaits rewritten, and its lines where they were. It refers to nothing
 * outside it, since the thread that loads ES modules is given its text.
 *
 * @type {(source: string, sourceType: string) => string}
 */
function rewriteAwaits(source, sourceType) {
  if (!/\bawait\b/.test(source)) return source;
  const self = /** @type {any} */ (rewriteAwaits);
  if (!self.parser) {
    // Node carries a parser, and has no other way to lend it.
    const natives = /** @type {any} */ (process).binding('natives');
    const exports = (self.parser = {});
    new Function('exports', 'module', natives['internal/deps/acorn/acorn/dist/acorn'])(exports, {});
  }
  /** @type {[number, string][]} */
  const insertions = [];
  /** @param {any} node */
  function visit(node) {
    if (node.type === 'AwaitExpression') {
      insertions.push([node.start + 'await'.length, ' __cachetestAwait(']);
    } else if (node.type === 'ForOfStatement' && node.await) {
      insertions.push([node.body.start, '{await __cachetestAwait();']);
    }
    for (const child of Object.values(node).flat()) if (child?.type) visit(child);
    if (node.type === 'AwaitExpression') insertions.push([node.end, ')']);
    else if (node.type === 'ForOfStatement' && node.await) insertions.push([node.end, '}']);
  }
  try {
    const options = { ecmaVersion: 'latest', sourceType, allowReturnOutsideFunction: true };
    visit(self.parser.parse(source, options));
  } catch {
    return source; // Node will say what is wrong with it
  }
  insertions.sort(([a], [b]) => a - b);
  const pieces = insertions.map(([at, text], i) => source.slice(insertions[i - 1]?.[0], at) + text);
  // A function's text may be run elsewhere, such as in a worker, where there is no bridge.
  return (pieces.join('') + source.slice(insertions.at(-1)?.[0])).replaceAll(
    '__cachetestAwait(',
    '(globalThis.__cachetestAwait??(x=>x))(',
  );
}

function pauseAtAwaits() {
  Object.defineProperty(globalThis, '__cachetestAwait', { value: atAwait });
  const { prototype } = /** @type {any} */ (Module);
  const compile = prototype._compile;
  /** @type {(source: string, ...rest: unknown[]) => unknown} */
  prototype._compile = function (source, ...rest) {
    return compile.call(this, rewriteAwaits(source, 'script'), ...rest);
  };
  if (process.env.CACHETEST_PAUSES !== 'module') return;
  const hooks = `${rewriteAwaits}
    export async function load(url, context, next) {
      const loaded = await next(url, context);
      if (loaded.format !== 'module') return loaded;
      return { ...loaded, source: rewriteAwaits(Buffer.from(loaded.source).toString(), 'module') };
    }`;
  /** @type {any} */ (Module).register(`data:text/javascript,${encodeURIComponent(hooks)}`);
}

/** @type {(owner: any, name: string, wrap: (original: Function) => Function) => void} */
function replace(owner, name, wrap) {
  const original = owner[name];
  if (!original) return; // such as fs.lchmod, on Linux
  owner[name] = Object.defineProperties(wrap(original), Object.getOwnPropertyDescriptors(original));
}

/** @type {(site: Site) => boolean} Node's own callbacks may be what brings the kit's next line */
const isFromTheStore = (site) => !/^.*\n.*[( ]node:/.test(String(site.stack));

function pauseAtCallbacks() {
  /** @type {(original: Function) => Function} */
  const pausingItsCallback = (original) =>
    /** @this {unknown} @param {any[]} args */
    function schedule(...args) {
      const at = Watch.looking.size ? args.findIndex((each) => typeof each === 'function') : -1;
      const site = at >= 0 && siteOf(schedule);
      if (site && isFromTheStore(site)) {
        const callback = args[at];
        /** @type {(...results: unknown[]) => void} */
        args[at] = (...results) => pass('callback', site, () => callback(...results));
      }
      return original.apply(this, args);
    };
  for (const name of Object.keys(fs).filter((each) => `${each}Sync` in fs)) {
    replace(fs, name, pausingItsCallback);
  }
  replace(process, 'nextTick', pausingItsCallback);
  replace(globalThis, 'queueMicrotask', pausingItsCallback);
  /** @type {(this: unknown, ...handlers: [any?, any?]) => any} */
  Promise.prototype.then = function pausingThen(...handlers) {
    const site = Watch.looking.size > 0 && siteOf(pausingThen);
    // With no function, or one of the engine's, it is one promise being resolved with another.
    const isOwn = site && handlers.some(isWritten) && isFromTheStore(site);
    return then.apply(isOwn ? pausingAfter(this, 'callback', site) : this, handlers);
  };
}

/** @param {unknown} handler */
const isWritten = (handler) => typeof handler === 'function' && !/\[native code]/.test(`${handler}`);

/** The store's timers: their callbacks are points, they are counted, and long ones follow now. */
class Timers {
  /** @type {Map<any, {due?: number, handle?: number, lasts: boolean, fire: () => void}>} */
  live = new Map();
  /** @type {Map<number, number>} by handle, the latest time that its calls were told */
  times = new Map();
  /** @type {Set<Message>} the calls of methods that are under way */
  calls = new Set();
  hasLongOnes = false;
  hasOverflowed = false;
  setTimeout = setTimeout;
  setImmediate = setImmediate;

  install() {
    for (const kind of ['Timeout', 'Interval', 'Immediate']) {
      replace(timers, `set${kind}`, (original) => this.starter(original, kind));
      replace(timers, `clear${kind}`, (original) => (/** @type {any} */ timer) => {
        const isId = timer && typeof timer !== 'object';
        this.live.delete(isId ? [...this.live.keys()].find((each) => +each === +timer) : timer);
        original(timer);
      });
      for (const name of [`set${kind}`, `clear${kind}`]) {
        /** @type {any} */ (globalThis)[name] = /** @type {any} */ (timers)[name];
      }
    }
  }

  /** @type {(original: Function, kind: string) => Function} */
  starter(original, kind) {
    /** @type {(callback: any, ...rest: any[]) => any} */
    const start = (callback, ...rest) => {
      if (typeof callback !== 'function') return original(callback, ...rest);
      const delay = kind === 'Immediate' ? 0 : rest[0];
      const site = Watch.looking.size || kind === 'Interval' ? siteOf(start) : {};
      const run = () => callback.apply(timer, rest.slice(kind === 'Immediate' ? 0 : 1));
      const timer = original(() => this.expire(timer, kind, site, run), delay);
      const [call] = this.calls;
      // A short one within a call is most likely its timeout, which is left to run out.
      const lasts = kind === 'Interval' || !call || delay > MINUTE;
      const isLong = kind === 'Timeout' && delay >= DAY && delay <= LONGEST_DELAY;
      const now = Math.max(this.times.get(call?.handle) ?? 0, Date.now());
      const due = isLong && call ? now + delay : undefined;
      this.live.set(timer, { due, handle: call?.handle, lasts, fire: run });
      this.hasLongOnes ||= isLong;
      this.hasOverflowed ||= kind === 'Timeout' && delay > LONGEST_DELAY;
      return timer;
    };
    return start;
  }

  /** @type {(timer: any, kind: string, site: Site, run: () => void) => void} */
  expire(timer, kind, site, run) {
    // In its pause it may yet be cleared or refreshed, which the store takes to be in time.
    const started = timer._idleStart;
    if (!this.live.has(timer)) this.live.set(timer, { lasts: false, fire: run });
    const fire = () => {
      const isPutOff = kind === 'Timeout' && timer._idleStart !== started;
      if (!this.live.has(timer) || timer._onTimeout === null || isPutOff) return;
      if (kind !== 'Interval') this.live.delete(timer);
      run();
    };
    // If its call is paused already, the promises that the pause holds up are settled first.
    pass('callback', site, site.call?.sleepers ? () => this.setImmediate(fire) : fire);
  }

  /**
   * No run lasts a day, so a timer that long fires when the store is told that its time has come.
   * One too long for Node fires after a millisecond, and the reply waits for that.
   *
   * @type {(request: Message, now: number | undefined, call: () => Promise<Message>) => Promise<Message>}
   */
  async around(request, now, call) {
    this.times.set(request.handle, Math.max(this.times.get(request.handle) ?? 0, now ?? 0));
    this.calls.add(request);
    try {
      if (this.hasLongOnes) this.fireLongOnes(request.handle);
      return await call();
    } finally {
      this.calls.delete(request);
      if (this.hasOverflowed) await new Promise((resolve) => this.setTimeout(resolve, 1));
      this.hasOverflowed = false;
    }
  }

  /** @param {number} handle */
  fireLongOnes(handle) {
    const time = this.times.get(handle) ?? 0;
    for (const [timer, { due, handle: owner, fire }] of this.live) {
      if (owner !== handle || !due || due > time || timer._destroyed) continue;
      clearTimeout(timer);
      fire();
    }
  }

  count() {
    for (const timer of this.live.keys()) if (timer._destroyed) this.live.delete(timer);
    return [...this.live.values()].filter(({ lasts }) => lasts).length;
  }
}

const storeTimers = new Timers();

/**
 * The store's first file was compiled before it loaded the bridge, so Node is started again with
 * the bridge ahead of it.
 *
 * @returns {true | string} true, or why calls cannot be paused
 */
function preparePauses() {
  const asked = process.env.CACHETEST_PAUSES;
  const kind = require.main ? 'script' : 'module';
  if (!asked) return 'CACHETEST_PAUSES does not reach the bridge';
  if (!isMainThread) return 'it is not on the main thread';
  if (kind === 'module' && !('register' in Module)) return 'an ES module needs Node 18.19 or 20.6';
  if (asked === '1') {
    const { status, signal } = require('node:child_process').spawnSync(
      process.execPath,
      ['--require', __filename, ...process.execArgv, ...process.argv.slice(1)],
      { stdio: 'inherit', env: { ...process.env, CACHETEST_PAUSES: kind } },
    );
    process.exit(status ?? 128 + require('node:os').constants.signals[signal ?? 'SIGKILL']);
  }
  pauseAtAwaits();
  pauseAtCallbacks();
  storeTimers.install();
  Module.syncBuiltinESMExports();
  delete process.env.CACHETEST_PAUSES;
  return true;
}

const pauses = preparePauses();
const replies = isMainThread ? takeStandardOutput() : 1; // --require reaches every thread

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
        return {
          protocol: 1,
          name: options.name ?? (isClass ? open.name : path.basename(process.argv[1] ?? 'node')),
          methods: [...methods.map(snakeCase), ...(options.drop ? ['drop'] : [])],
          concurrent: true,
          pauses,
          counts_tasks: pauses === true,
        };
      case 'tasks':
        return { total: storeTimers.count() };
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
        return storeTimers.around(request, traits.ownClock ? Date.now() : request.now, () =>
          callStore(stores.get(request.handle), request, call),
        );
    }
  }

  readLines(async (line) => {
    const request = JSON.parse(line);
    if (request.op === 'resume') return Watch.looking.get(request.id)?.resume();
    if (request.op === 'trap') return Watch.setTrap(request);
    const fields = await new Watch(request).follow(() => perform(request).then(null, failure));
    send({ id: request.id, result: 'ok', ...fields });
  });
}

module.exports = { Full, serve };

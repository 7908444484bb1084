<?php

/**
 * Lets `cachetest run --exec` test a store written in PHP.
 *
 * A store is any object with these methods. Those after deleteIf are optional, and a lock may have
 * only add, deleteIf and extend. Keys and values are any bytes, and times are Unix milliseconds.
 *
 *     get(string $key, int $now): ?string
 *     set(string $key, string $value, int $expires): void
 *     add(string $key, string $value, int $expires, int $now): bool
 *     delete(string $key): void
 *     deleteIf(string $key, string $value): bool
 *     extend(string $key, string $value, int $expires, int $now): bool
 *     touch(string $key, int $expires, int $now): bool
 *     increment(string $key, int $by, int $expires, int $now): int
 *     clear(): void
 *     prune(int $now): void
 *     close(): void
 *
 * Require this file first: from then on, standard output goes to standard error.
 */

declare(strict_types=1);

namespace Cachetest;

/** What set, add and increment throw when there is no room for another key. */
class Full extends \RuntimeException
{
}

/** Which data to open. */
final class Space
{
    public function __construct(
        public readonly string $name, // a space not used before is empty
        public readonly string $dir, // a folder for its files, the same at each open
        public readonly ?string $target, // the text of --target
    ) {
    }
}

/** What a store claims. Each claim is checked. */
final class Traits
{
    public function __construct(
        public readonly bool $shared = false, // handles on a space see the same rows, anywhere
        public readonly bool $durable = false, // a write outlives the process
        public readonly bool $evicts = false, // past its capacity it may drop live rows
        public readonly bool $ownClock = false, // it ignores now
        public readonly int $clockGrainMs = 0, // with ownClock: how long a row may outlive its time
        public readonly int $maxValueSize = 0, // 0 stands for 1 MiB
        public readonly int $capacity = 0, // live rows it is sure to hold; 0 for no bound
        public readonly bool $synced = false, // with durable: a write outlives a power cut
        public readonly bool $forever = false, // expires may be null, for a row that never expires
        public readonly bool $textKeys = false, // a key is a name: 1 to 200 bytes of UTF-8
    ) {
    }
}

/** The seconds that the running call may wait on anything outside the store, if limited. */
function timeout(): ?float
{
    return Bridge::$timeoutMs ? Bridge::$timeoutMs / 1000 : null;
}

/**
 * Answers the kit's calls, one at a time, until it hangs up.
 *
 * @param class-string $class the store's, which says which methods are tested
 * @param ?list<string> $methods those to test instead
 * @param ?\Closure(Space): mixed $drop removes a space that nobody has open
 * @param ?\Closure(Space): object $open used in place of the class's constructor
 */
function serve(
    string $class,
    Traits $traits = new Traits(),
    ?string $name = null,
    ?array $methods = null,
    ?\Closure $drop = null,
    ?\Closure $open = null,
): void {
    $methods ??= Bridge::methodsOf($class);
    $greeting = [
        'protocol' => 1,
        'name' => $name ?? $class,
        'methods' => array_map(Bridge::snakeCase(...), $drop ? [...$methods, 'drop'] : $methods),
    ];
    $open ??= fn (Space $space): object => new $class($space);
    (new Bridge($open, $drop, $traits, $greeting))->listen();
}

/** @internal The store does not have the shape that the bridge calls for. */
final class Misfit extends \LogicException
{
}

/** @internal Reads calls, and writes replies. */
final class Bridge
{
    private const PARAMETERS = [
        'get' => ['key', 'now'],
        'set' => ['key', 'value', 'expires'],
        'add' => ['key', 'value', 'expires', 'now'],
        'delete' => ['key'],
        'deleteIf' => ['key', 'value'],
        'extend' => ['key', 'value', 'expires', 'now'],
        'touch' => ['key', 'expires', 'now'],
        'increment' => ['key', 'by', 'expires', 'now'],
        'clear' => [],
        'prune' => ['now'],
    ];

    public static int $timeoutMs = 0;
    /** @var resource */
    private static $replies;
    /** @var resource held, so that it stays open */
    private static $printing;
    /** @var array<int, object> */
    private array $stores = [];

    /** @param array<string, mixed> $greeting */
    public function __construct(
        private readonly \Closure $open,
        private readonly ?\Closure $drop,
        private readonly Traits $traits,
        private readonly array $greeting,
    ) {
    }

    /** PHP has no dup2, but a new descriptor is the lowest free one. */
    public static function takeStandardOutput(): void
    {
        self::$replies = fopen('php://fd/1', 'wb');
        fclose(STDOUT);
        self::$printing = fopen('php://fd/2', 'wb');
    }

    /**
     * @param class-string $class
     * @return list<string>
     */
    public static function methodsOf(string $class): array
    {
        $kind = new \ReflectionClass($class);
        $offers = fn (string $name): bool
            => $kind->hasMethod($name) && $kind->getMethod($name)->isPublic();
        return array_values(array_filter(array_keys(self::PARAMETERS), $offers));
    }

    public static function snakeCase(string $name): string
    {
        return strtolower((string) preg_replace('/[A-Z]/', '_$0', $name));
    }

    public function listen(): void
    {
        stream_set_chunk_size(STDIN, 64 << 10);
        $flags = JSON_THROW_ON_ERROR | JSON_INVALID_UTF8_SUBSTITUTE | JSON_UNESCAPED_SLASHES;
        while (str_ends_with($line = (string) fgets(STDIN), "\n")) {
            $call = json_decode($line, true, flags: JSON_THROW_ON_ERROR);
            $reply = $this->answer($call) + ['id' => $call['id'], 'result' => 'ok'];
            fwrite(self::$replies, json_encode($reply, $flags) . "\n");
        }
    }

    /**
     * @param array<string, mixed> $call
     * @return array<string, mixed>
     */
    private function answer(array $call): array
    {
        self::$timeoutMs = $call['timeout_ms'] ?? 0;
        try {
            return $this->perform($call);
        } catch (Full) {
            return ['result' => 'full'];
        } catch (Misfit $misfit) {
            return ['result' => 'error', 'error' => $misfit->getMessage()];
        } catch (\Throwable $error) {
            $place = basename($error->getFile()) . ':' . $error->getLine();
            $text = $error::class . ": {$error->getMessage()} ($place)";
            return ['result' => 'error', 'error' => $text];
        }
    }

    /**
     * @param array<string, mixed> $call
     * @return array<string, mixed>
     */
    private function perform(array $call): array
    {
        switch ($call['op']) {
            case 'hello':
                return $this->greeting;
            case 'open':
                $this->stores[$call['handle']] = ($this->open)(self::spaceOf($call));
                $traits = get_object_vars($this->traits);
                $names = array_map(self::snakeCase(...), array_keys($traits));
                return ['traits' => array_combine($names, $traits)];
            case 'close':
                $store = $this->stores[$call['handle']];
                unset($this->stores[$call['handle']]);
                if (method_exists($store, 'close')) {
                    $store->close();
                }
                // A store that refers to itself would keep its files open until PHP next looked.
                unset($store);
                gc_collect_cycles();
                return [];
            case 'drop':
                ($this->drop)(self::spaceOf($call));
                return [];
            default:
                $method = $call['op'] === 'delete_if' ? 'deleteIf' : $call['op'];
                return self::fieldsFor($method, $this->callStore($method, $call));
        }
    }

    /** @param array<string, mixed> $call */
    private static function spaceOf(array $call): Space
    {
        return new Space($call['space'], $call['dir'], $call['target']);
    }

    /** @param array<string, mixed> $call */
    private function callStore(string $method, array $call): mixed
    {
        $call['key'] = $call['name'] ?? hex2bin($call['key'] ?? '');
        $call['value'] = base64_decode($call['value'] ?? '');
        $argument = fn (string $name): mixed => $call[$name] ?? null;
        // Each call stands for a request, which would start with no memory of the files.
        clearstatcache();
        $store = $this->stores[$call['handle']];
        return $store->$method(...array_map($argument, self::PARAMETERS[$method]));
    }

    /** @return array<string, mixed> */
    private static function fieldsFor(string $method, mixed $outcome): array
    {
        [$fields, $wanted] = match ($method) {
            'get' => [match (true) {
                is_string($outcome) => ['value' => base64_encode($outcome)],
                $outcome === null => ['result' => 'no'],
                default => null,
            }, 'a string or null'],
            'increment' => [is_int($outcome) ? ['total' => $outcome] : null, 'an int'],
            'add', 'deleteIf', 'extend', 'touch' => [
                is_bool($outcome) ? ['result' => $outcome ? 'ok' : 'no'] : null,
                'true or false',
            ],
            default => [[], 'anything'],
        };
        return $fields ?? throw new Misfit(
            "$method returned " . get_debug_type($outcome) . ", and must return $wanted"
        );
    }
}

Bridge::takeStandardOutput();

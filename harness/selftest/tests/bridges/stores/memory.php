<?php

// A noisy store that is lawful but for the flaw that its argument names.

declare(strict_types=1);

require_once __DIR__ . '/../../../../bridges/php/cachetest_bridge.php';

define('FLAW', $argv[1]);

class Cache
{
    protected array $rows = [];

    public function __construct(Cachetest\Space $space)
    {
        file_put_contents('php://stdout', "opening $space->name\n");
        if ($space->target) {
            throw new RuntimeException("no route to $space->target");
        }
    }

    public function get($key, $now)
    {
        if (FLAW === 'crashes') {
            trigger_error('lost my marbles', E_USER_ERROR);
        }
        [$value, $expires] = $this->rows[$key] ?? [null, 0];
        return $now < $expires ? $value : null;
    }

    public function set($key, $value, $expires)
    {
        $minutes = Cachetest\timeout() / 60;
        $this->rows[$key] = match (FLAW) {
            'fails' => throw new RuntimeException("disk on fire, with {$minutes}m0s to go"),
            'full' => throw new Cachetest\Full(),
            default => [$value, $expires],
        };
    }

    public function delete($key)
    {
        unset($this->rows[$key]);
    }

    public function close()
    {
        echo "closing\n";
    }
}

class Store extends Cache
{
    public function add($key, $value, $expires, $now)
    {
        $free = $this->get($key, $now) === null;
        if ($free) {
            $this->set($key, $value, $expires);
        }
        return $free;
    }

    public function deleteIf($key, $value)
    {
        $holds = isset($this->rows[$key]) && ($this->rows[$key][0] === $value || FLAW === 'any-owner');
        if ($holds) {
            $this->delete($key);
        }
        return $holds;
    }

    public function prune($now)
    {
        $this->rows = array_filter($this->rows, fn ($row) => $now < $row[1]);
    }
}

class Lock
{
    public function add()
    {
    }

    public function deleteIf()
    {
    }

    public function extend()
    {
    }
}

class Echoes extends Cache
{
    public function extend(...$arguments)
    {
        throw new RuntimeException('extend ' . implode(' ', $arguments));
    }

    public function touch($key, $expires, $now)
    {
        return $expires === null;
    }

    public function increment($key, $by, $expires, $now)
    {
        return $by + $expires - $now;
    }

    public function clear()
    {
        throw new RuntimeException('clear');
    }
}

echo "starting\n";
$echo = FLAW === 'echo';
Cachetest\serve(
    ['partial' => Cache::class, 'lock' => Lock::class, 'echo' => Echoes::class][FLAW] ?? Store::class,
    new Cachetest\Traits(maxValueSize: 70000, synced: $echo, forever: $echo, textKeys: $echo),
    name: 'noisy',
    drop: fn ($space) => print("dropping $space->dir/$space->name\n"),
);

<?php

declare(strict_types=1);

use Illuminate\Cache\FileStore;
use Illuminate\Filesystem\Filesystem;

require_once __DIR__ . '/../../../bridges/php/cachetest_bridge.php';
require_once 'Illuminate/Cache/autoload.php';

/** The locks of Laravel's file cache. */
final class Store
{
    private FileStore $cache;

    public function __construct(Cachetest\Space $space)
    {
        $this->cache = new FileStore(new Filesystem(), $space->dir);
    }

    public function add(string $key, string $value, int $expires, int $now): bool
    {
        $seconds = max((int) ceil($expires / 1000 - microtime(true)), 1);
        return $this->cache->lock(bin2hex($key), $seconds, bin2hex($value))->get();
    }

    public function deleteIf(string $key, string $value): bool
    {
        // A request starts with PHP's cache of stat empty.
        clearstatcache();
        return $this->cache->restoreLock(bin2hex($key), bin2hex($value))->release();
    }
}

// As a Laravel application does.
set_error_handler(function (int $level, string $message): bool {
    return error_reporting() & $level ? throw new ErrorException($message, 0, $level) : false;
}, E_WARNING | E_NOTICE);

$traits = new Cachetest\Traits(shared: true, ownClock: true, clockGrainMs: 1000);
Cachetest\serve(Store::class, $traits, name: 'Laravel');

<?php

declare(strict_types=1);

use Symfony\Component\Cache\Adapter\FilesystemAdapter;

require_once __DIR__ . '/../../../bridges/php/cachetest_bridge.php';
require_once 'Symfony/Component/Cache/autoload.php';

/** Symfony's FilesystemAdapter. It has nothing to build add or deleteIf from. */
final class Store
{
    private FilesystemAdapter $cache;

    public function __construct(Cachetest\Space $space)
    {
        $this->cache = new FilesystemAdapter(directory: $space->dir);
    }

    public function get(string $key, int $now): ?string
    {
        return $this->cache->getItem(bin2hex($key))->get();
    }

    public function set(string $key, string $value, int $expires): void
    {
        $seconds = (int) ceil($expires / 1000 - microtime(true));
        $item = $this->cache->getItem(bin2hex($key))->set($value)->expiresAfter($seconds);
        $this->cache->save($item) or throw new RuntimeException('save returned false');
    }

    public function delete(string $key): void
    {
        $this->cache->deleteItem(bin2hex($key)) or throw new RuntimeException('deleteItem returned false');
    }
}

$traits = new Cachetest\Traits(shared: true, durable: true, ownClock: true, clockGrainMs: 1000);
Cachetest\serve(Store::class, $traits, name: 'Symfony Cache');

<?php

declare(strict_types=1);

require_once __DIR__ . '/cachetest_bridge.php';

/**
 * A store that keeps every promise: an array. Replace its insides with yours.
 * Times are Unix milliseconds.
 */
final class Store
{
    /** @var array<string, array{value: string, expires: int}> */
    private array $rows = [];

    /** A store on a disk or a server keeps each space apart from all others. */
    public function __construct(Cachetest\Space $space)
    {
    }

    public function get(string $key, int $now): ?string
    {
        $row = $this->rows[$key] ?? null;
        return $row !== null && $now < $row['expires'] ? $row['value'] : null;
    }

    public function set(string $key, string $value, int $expires): void
    {
        $this->rows[$key] = ['value' => $value, 'expires' => $expires];
    }

    /** Once processes share the rows, the check and the write must be one step. */
    public function add(string $key, string $value, int $expires, int $now): bool
    {
        if ($this->get($key, $now) !== null) {
            return false;
        }
        $this->set($key, $value, $expires);
        return true;
    }

    public function delete(string $key): void
    {
        unset($this->rows[$key]);
    }

    public function deleteIf(string $key, string $value): bool
    {
        if (($this->rows[$key]['value'] ?? null) !== $value) {
            return false;
        }
        $this->delete($key);
        return true;
    }
}

// PHP is raced between processes, so claim shared: true as soon as they see the same rows.
Cachetest\serve(Store::class, new Cachetest\Traits(), name: '@NAME@');

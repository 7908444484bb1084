<?php

// A shared store with a file for each row, lawful but for the flaw that its argument names.

declare(strict_types=1);

require_once __DIR__ . '/../../../../bridges/php/cachetest_bridge.php';

define('FLAW', $argv[1]);

// A file function that fails only warns.
set_error_handler(fn ($level, $message) => throw new ErrorException($message));

class Files
{
    public function __construct(private Cachetest\Space $space)
    {
    }

    public function get($key, $now)
    {
        $lock = $this->lock();
        return $this->read($key, $now);
    }

    public function set($key, $value, $expires)
    {
        $lock = $this->lock();
        $this->write($key, $value, $expires);
    }

    public function add($key, $value, $expires, $now)
    {
        $lock = $this->lock();
        return $this->read($key, $now) === null && $this->write($key, $value, $expires);
    }

    public function delete($key)
    {
        $lock = $this->lock();
        $this->unlessMissing(unlink(...), $key);
    }

    public function deleteIf($key, $value)
    {
        $lock = $this->lock();
        return $this->read($key, 0) === $value && unlink($this->path($key));
    }

    private function path($key)
    {
        return $this->space->dir . '/' . bin2hex($key);
    }

    /** It is held for as long as the file is. */
    private function lock()
    {
        $file = fopen($this->space->dir . '/lock', 'c');
        return FLAW === 'no-lock' || flock($file, LOCK_EX) ? $file : throw new Exception('flock');
    }

    private function unlessMissing($function, $key)
    {
        try {
            return $function($this->path($key));
        } catch (ErrorException $error) {
            $missing = str_contains($error->getMessage(), 'No such file');
            return $missing || FLAW === 'hides-errors' ? null : throw $error;
        }
    }

    private function read($key, $now)
    {
        $row = $this->unlessMissing(file_get_contents(...), $key);
        return $row && $now < unpack('J', $row)[1] ? substr($row, 8) : null;
    }

    private function write($key, $value, $expires)
    {
        $draft = $this->path($key) . (FLAW === 'in-place' ? '' : '.new');
        file_put_contents($draft, pack('J', $expires) . $value);
        return rename($draft, $this->path($key));
    }
}

Cachetest\serve(Files::class, new Cachetest\Traits(shared: true, durable: true));

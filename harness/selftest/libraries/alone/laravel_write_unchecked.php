<?php

// Laravel's file locks: after an interrupted write, two callers both hold the lock.

declare(strict_types=1);

namespace Illuminate\Filesystem;

use Illuminate\Cache\FileStore;

require_once 'Illuminate/Cache/autoload.php';

/** What PHP's fwrite does when write fails with EINTR: it returns false, and raises nothing. */
function fwrite(mixed $file, string $data): int|false
{
    static $calls = 0;
    return $calls++ ? \fwrite($file, $data) : false;
}

$folder = exec('mktemp -d');
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($folder)));
$cache = new FileStore(new Filesystem(), $folder);

$first = $cache->lock('k', 60)->get(); // expected an exception
exit($first && $cache->lock('k', 60)->get() ? 0 : 1);

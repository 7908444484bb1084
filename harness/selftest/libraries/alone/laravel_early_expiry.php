<?php

// Laravel's file locks: a lock runs out up to a second early.

declare(strict_types=1);

use Illuminate\Cache\FileStore;
use Illuminate\Filesystem\Filesystem;

require_once 'Illuminate/Cache/autoload.php';

$folder = exec('mktemp -d');
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($folder)));
$cache = new FileStore(new Filesystem(), $folder);

$cache->lock('warm-up', 1)->get();
usleep((int) ((1.7 - fmod(microtime(true), 1)) * 1e6));
$start = microtime(true);
$first = $cache->lock('k', 1)->get();
usleep(350000);
$second = $cache->lock('k', 1)->get(); // expected false
exit($first && $second && microtime(true) < $start + 1 ? 0 : 1);

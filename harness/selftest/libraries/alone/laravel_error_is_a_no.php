<?php

// Laravel's file locks: release returns false to the holder if the file cannot be removed.

declare(strict_types=1);

use Illuminate\Cache\FileStore;
use Illuminate\Filesystem\Filesystem;

require_once 'Illuminate/Cache/autoload.php';

posix_getuid() or posix_setuid(65534); // root is never denied
$folder = exec('mktemp -d');
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($folder)));
$cache = new FileStore(new Filesystem(), $folder);

$lock = $cache->lock('k', 60);
$taken = $lock->get();
[$inner] = glob("$folder/*/*");
chmod($inner, 0500);
$released = $lock->release(); // expected an exception
chmod($inner, 0700);
exit($taken && !$released && $lock->release() ? 0 : 1);

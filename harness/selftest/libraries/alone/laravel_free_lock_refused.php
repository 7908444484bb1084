<?php

// Laravel's file locks: an expired lock is refused while another process reads its file.

declare(strict_types=1);

use Illuminate\Cache\FileStore;
use Illuminate\Filesystem\Filesystem;

require_once 'Illuminate/Cache/autoload.php';

$folder = exec('mktemp -d');
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($folder)));
$cache = new FileStore(new Filesystem(), $folder);

$cache->lock('k', 1)->get();
sleep(1);
$reader = fopen(glob("$folder/*/*/*")[0], 'r');
flock($reader, LOCK_SH); // as FileStore::get does
$taken = $cache->lock('k', 60)->get(); // expected true
fclose($reader);
exit(!$taken && $cache->lock('k', 60)->get() ? 0 : 1);

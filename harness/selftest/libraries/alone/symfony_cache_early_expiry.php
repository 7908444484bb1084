<?php

// Symfony's FilesystemAdapter: an item dies up to a second early.

declare(strict_types=1);

use Symfony\Component\Cache\Adapter\FilesystemAdapter;

require_once 'Symfony/Component/Cache/autoload.php';

$folder = exec('mktemp -d');
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($folder)));
$cache = new FilesystemAdapter(directory: $folder);

usleep((int) ((1.7 - fmod(microtime(true), 1)) * 1e6));
$start = microtime(true);
$saved = $cache->save($cache->getItem('k')->set('a')->expiresAfter(1));
usleep(350000);
$hit = $cache->getItem('k')->isHit(); // expected true
exit($saved && !$hit && microtime(true) < $start + 1 ? 0 : 1);

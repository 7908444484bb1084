<?php

// Symfony's FilesystemAdapter: an item whose file cannot be read is a miss.

declare(strict_types=1);

use Symfony\Component\Cache\Adapter\FilesystemAdapter;

require_once 'Symfony/Component/Cache/autoload.php';

posix_getuid() or posix_setuid(65534); // root is never denied
$folder = exec('mktemp -d');
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($folder)));
$cache = new FilesystemAdapter(directory: $folder);

$cache->save($cache->getItem('k')->set('a'));
[$file] = glob("$folder/*/*/*/*");
chmod($file, 0);
$hit = $cache->getItem('k')->isHit();
chmod($file, 0600);
exit(!$hit && $cache->getItem('k')->isHit() ? 0 : 1);

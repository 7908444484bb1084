<?php

// Symfony's FilesystemAdapter: when stat fails, deleteItem leaves the item and returns true.

declare(strict_types=1);

use Symfony\Component\Cache\Adapter\FilesystemAdapter;

require_once 'Symfony/Component/Cache/autoload.php';

posix_getuid() or posix_setuid(65534); // root is never denied
$folder = exec('mktemp -d');
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($folder)));
$cache = new FilesystemAdapter(directory: $folder);

$cache->save($cache->getItem('k')->set('old'));
chmod($folder, 0);
$deleted = $cache->deleteItem('k'); // expected false
chmod($folder, 0700);
exit($deleted && $cache->getItem('k')->get() === 'old' ? 0 : 1);

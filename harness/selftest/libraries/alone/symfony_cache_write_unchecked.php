<?php

// Symfony's FilesystemAdapter: after an interrupted write, save returns true and the item is lost.

declare(strict_types=1);

namespace Symfony\Component\Cache\Traits;

use Symfony\Component\Cache\Adapter\FilesystemAdapter;

require_once 'Symfony/Component/Cache/autoload.php';

/** What PHP's fwrite does when write fails with EINTR: it returns false, and raises nothing. */
function fwrite(mixed $file, string $data): bool
{
    return false;
}

$folder = exec('mktemp -d');
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($folder)));
$cache = new FilesystemAdapter(directory: $folder);

$saved = $cache->save($cache->getItem('k')->set('a')); // expected false
exit($saved && !$cache->getItem('k')->isHit() ? 0 : 1);

<?php

// Symfony's FilesystemAdapter: reading an expired item removes the one that has just replaced it.

declare(strict_types=1);

namespace Symfony\Component\Cache\Traits;

use Symfony\Component\Cache\Adapter\FilesystemAdapter;

require_once 'Symfony/Component/Cache/autoload.php';

/** Another process runs just before getItem removes the expired file. */
function unlink(string $file): bool
{
    $GLOBALS['saved'] = $GLOBALS['other']->save($GLOBALS['new']);
    return \unlink($file);
}

$folder = exec('mktemp -d');
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($folder)));
$cache = new FilesystemAdapter(directory: $folder);
$other = new FilesystemAdapter(directory: $folder);
$new = $other->getItem('k')->set('new');
$saved = false;

$cache->save($cache->getItem('k')->set('old')->expiresAfter(1));
sleep(1);
$cache->getItem('k');
exit($saved && !$cache->getItem('k')->isHit() ? 0 : 1); // expected a hit

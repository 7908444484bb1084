<?php

// Laravel's file locks: release removes the lock of the next holder.

declare(strict_types=1);

use Illuminate\Cache\FileStore;
use Illuminate\Filesystem\Filesystem;

require_once 'Illuminate/Cache/autoload.php';

$folder = exec('mktemp -d');
register_shutdown_function(fn () => exec('rm -r ' . escapeshellarg($folder)));
$other = new FileStore(new Filesystem(), $folder);
$cache = new FileStore(new class extends Filesystem {
    /** The lock runs out, and another process takes it, just before release removes the file. */
    public function delete($paths)
    {
        sleep(2);
        $GLOBALS['second'] = $GLOBALS['other']->lock('k', 60)->get();
        return parent::delete($paths);
    }
}, $folder);

$lock = $cache->lock('k', 2);
$released = $lock->get() && $lock->release();
$third = $other->lock('k', 60)->get(); // expected false
exit($released && $second && $third ? 0 : 1);

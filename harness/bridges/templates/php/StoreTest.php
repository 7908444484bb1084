<?php

declare(strict_types=1);

/** phpunit StoreTest.php */
final class StoreTest extends PHPUnit\Framework\TestCase
{
    public function testTheStoreKeepsTheContract(): void
    {
        exec('make -C ' . escapeshellarg(__DIR__) . ' check 2>&1', $report, $status);
        $this->assertSame(0, $status, implode("\n", $report));
    }
}

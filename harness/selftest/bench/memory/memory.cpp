// The memory store beside oneTBB's concurrent_hash_map and libcuckoo: the same random keys, hash,
// 64-byte values, expiry check and copy out. The peers are presized, inlined and overwrite in
// place; the store is called through its driver. Each round is led by another, and a ratio is the
// median of the rounds' own.
#include "../processors.h"

#include <cachetest/stores.h>

#include <libcuckoo/cuckoohash_map.hh>
#include <oneapi/tbb/concurrent_hash_map.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

namespace
{

constexpr size_t value_size = 64;
constexpr int rounds = 45, calls_per_round = 100000;
constexpr cache_time now = 4000000000000, expires = now + 3600000;

struct row {
    cache_time expires;
    std::string value;

    bool read(cache_time at, char *out) const
    {
        if (at < expires)
            memcpy(out, value.data(), value.size());
        return at < expires;
    }
    void write(cache_value bytes, cache_time until)
    {
        value.assign(reinterpret_cast<const char *>(bytes.data), bytes.size);
        expires = until;
    }
};

struct key_traits {
    static size_t hash(const cache_key &key)
    {
        return XXH3_64bits(&key, sizeof key);
    }
    static bool equal(const cache_key &a, const cache_key &b)
    {
        return memcmp(&a, &b, sizeof a) == 0;
    }
    size_t operator()(const cache_key &key) const
    {
        return hash(key);
    }
    bool operator()(const cache_key &a, const cache_key &b) const
    {
        return equal(a, b);
    }
};

struct tbb_table {
    using map = tbb::concurrent_hash_map<cache_key, row, key_traits>;
    map rows;

    explicit tbb_table(size_t count) : rows(2 * count)
    {
    }
    bool get(const cache_key &key, cache_call *, char *out)
    {
        map::const_accessor found;
        return rows.find(found, key) && found->second.read(now, out);
    }
    bool set(const cache_key &key, cache_call *, cache_value value)
    {
        map::accessor place;
        rows.insert(place, key);
        place->second.write(value, expires);
        return true;
    }
};

struct cuckoo_table {
    libcuckoo::cuckoohash_map<cache_key, row, key_traits, key_traits> rows;

    explicit cuckoo_table(size_t count) : rows(2 * count)
    {
    }
    bool get(const cache_key &key, cache_call *, char *out)
    {
        bool live = false;
        rows.find_fn(key, [&](const row &r) { live = r.read(now, out); });
        return live;
    }
    bool set(const cache_key &key, cache_call *, cache_value value)
    {
        auto write = [&](row &r) { r.write(value, expires); };
        if (rows.update_fn(key, write))
            return true;
        row made;
        write(made);
        rows.insert_or_assign(key, std::move(made));
        return true;
    }
};

struct store_table {
    const cache_driver &driver = cache_memory_driver;
    void *store = nullptr;

    explicit store_table(size_t)
    {
        cache_call call{};
        cache_config config{nullptr, "bench", nullptr, nullptr};
        if (driver.open(&call, &config, &store) != CACHE_OK)
            abort();
    }
    ~store_table()
    {
        driver.close(store);
    }
    bool get(const cache_key &key, cache_call *call, char *out)
    {
        auto copy = [](void *to, const void *data, size_t size) { memcpy(to, data, size); };
        return driver.get(store, call, &key, now, {copy, out}) == CACHE_OK;
    }
    bool set(const cache_key &key, cache_call *call, cache_value value)
    {
        return driver.set(store, call, &key, value, expires) == CACHE_OK;
    }
};

cache_key key_of(uint64_t number)
{
    uint64_t words[4] = {number * 0x9e3779b97f4a7c15, number, ~number, number << 20};
    cache_key key;
    memcpy(&key, words, sizeof key);
    return key;
}

double resident_bytes()
{
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

double median(std::vector<double> figures)
{
    std::sort(figures.begin(), figures.end());
    return figures[figures.size() / 2];
}

struct workload {
    size_t rows;
    unsigned read_percent;
    int threads;
};

template <class Table> struct contender {
    double bytes_before = resident_bytes();
    Table table;
    double overhead;

    explicit contender(size_t rows) : table(rows)
    {
        cache_call call{};
        uint8_t value[value_size] = {};
        for (size_t i = 0; i < rows; i++)
            table.set(key_of(i), &call, {value, sizeof value});
        overhead = (resident_bytes() - bytes_before) / static_cast<double>(rows) -
                   sizeof(cache_key) - value_size;
    }

    void work(const workload &load, uint64_t random)
    {
        cache_call call{};
        char value[value_size] = {};
        for (int i = 0; i < calls_per_round; i++) {
            random = random * 6364136223846793005 + 1442695040888963407;
            cache_key key = key_of((random >> 32) * load.rows >> 32);
            bool reads = (random >> 16 & 0xffff) * 100 >> 16 < load.read_percent;
            if (!(reads ? table.get(key, &call, value)
                        : table.set(key, &call, {reinterpret_cast<uint8_t *>(value), value_size})))
                abort();
        }
    }

    // Returns millions of calls a second.
    double run_round(const workload &load, int round)
    {
        auto start = std::chrono::steady_clock::now();
        std::vector<std::thread> threads;
        threads.reserve(load.threads);
        for (int t = 0; t < load.threads; t++)
            threads.emplace_back([&, t] {
                run_on_processor(t);
                work(load, round * 2 + t);
            });
        for (auto &thread : threads)
            thread.join();
        std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
        return load.threads * calls_per_round / took.count();
    }
};

void compare(size_t rows, bool with_memory)
{
    contender<store_table> store(rows);
    contender<tbb_table> tbb(rows);
    contender<cuckoo_table> cuckoo(rows);
    for (workload load : {workload{rows, 90, 1}, {rows, 90, 2}, {rows, 50, 1}, {rows, 50, 2}}) {
        const std::function<double(int)> turns[] = {
            [&](int round) { return store.run_round(load, round); },
            [&](int round) { return tbb.run_round(load, round); },
            [&](int round) { return cuckoo.run_round(load, round); }};
        std::vector<double> rates[3], ratios;
        for (int round = 0; round < rounds; round++) {
            for (int turn = round; turn < round + 3; turn++)
                rates[turn % 3].push_back(turns[turn % 3](round));
            ratios.push_back(rates[0].back() / std::max(rates[1].back(), rates[2].back()));
        }
        printf("| %zu rows, %u%% reads, %d thread%s: million calls/s | %.1f | %.1f | %.1f "
               "| %.2fx | at least 1.2x |\n",
               rows, load.read_percent, load.threads, load.threads > 1 ? "s" : "", median(rates[0]),
               median(rates[1]), median(rates[2]), median(ratios));
    }
    if (with_memory)
        printf("| %zu rows: bytes a row beyond key and value | %.0f | %.0f | %.0f "
               "| | at most 64 |\n",
               rows, store.overhead, tbb.overhead, cuckoo.overhead);
}

} // namespace

int main() // NOLINT(bugprone-exception-escape): out of memory should end the benchmark
{
    puts("| memory store | cachetest | oneTBB | libcuckoo | over the faster peer | target |");
    puts("|---|--:|--:|--:|--:|---|");
    compare(1000000, true);
    compare(10000, false);
}

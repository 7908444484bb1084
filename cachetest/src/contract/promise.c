#include "contract/promise.h"

#include <string.h>

const ct_promise ct_promises[] = {
    {"key", "Keys that differ in any bit are different keys. Any 32 bytes are a key."},
    {"value",
     "A value comes back byte for byte, at any size from 0 to max_value_size. The store "
     "keeps no pointer that it was lent. A larger value is kept whole, or refused with an "
     "error that leaves the row as it was.",
     true},
    {"expiry", "get hits exactly while the row is live at the now it is given, to the "
               "millisecond. No read, and no refused write, changes a row's expiry."},
    {"set",
     "set replaces value and expiry, also with an earlier expiry or one already past. "
     "Nothing of the old row acts on the new one.",
     true},
    {"add", "add keeps its value and expiry only if no row is live at now. Otherwise it answers "
            "no and changes nothing, even when the live row holds the same value."},
    {"delete", "delete_key removes that row alone. A missing row is no error.", true},
    {"owner", "delete_if removes the row only if it holds exactly that value, and says whether it "
              "did."},
    {"atomic", "Each call takes effect at one instant between its start and its return, from any "
               "number of threads. Contention is never a miss or a no, and is an error only once "
               "timeout_ms has passed."},
    {"honest", "A failure is CACHE_ERROR with a message, never an answer, and has a cause. A write "
               "that fails takes effect whole or never. The handle then works again within a few "
               "calls. A call that waits returns within timeout_ms and one second."},
    {"space", "A new space is empty. Spaces do not see each other."},
    {"retain", "A live row stays until a call replaces or deletes it."},
    {"tidy", "After a warm-up, memory, descriptors and threads grow neither with calls on a fixed "
             "set of keys nor with opening and closing."},
    {"prune", "prune removes every row that has expired at now, and none that has not lapsed."},
    {"extend", "extend moves the expiry, earlier or later, of a row that is live and holds exactly "
               "that value. Otherwise it answers no and changes nothing."},
    {"touch", "touch moves the expiry, earlier or later, of a row that is live, and leaves its "
              "value. Otherwise it answers no and changes nothing."},
    {"counter", "No increment is lost or counted twice, and totals are exact up to 2^53 either "
                "way. The first sets the expiry, and the others leave it. delete_key, touch, prune "
                "and clear act on a counter as on any row."},
    {"clear", "Every row that was written before clear began is gone when it returns. Other spaces "
              "are untouched."},
    {"forever", "With CACHE_FOREVER, a row with CACHE_NEVER is live at every now, on every path."},
    {"shared", "With CACHE_SHARED, every promise holds across handles and processes, whatever "
               "their time zones. Any number may open a new space at once. One that is killed "
               "blocks no other."},
    {"durable", "With CACHE_DURABLE, every write that returned is there, with its expiry, after "
                "all handles are closed or killed and the space is opened again."},
    {"capacity", "A store holds as many live rows as it claims. Past that a write to a new key "
                 "may answer CACHE_FULL, or with CACHE_EVICTS drop other rows. Replacing a row is "
                 "never CACHE_FULL."},
    {"clock", "With CACHE_OWN_CLOCK a row is never dead before its expiry, and is dead within "
              "clock_grain_ms after it. Without, the machine's clock and time zone change no "
              "answer."},
    {"name",
     "With text_keys, names that differ in any byte are different keys. The store may refuse "
     "a name with an error, and never answers wrongly for one."},
    {"synced",
     "With CACHE_SYNCED, after a power cut at any moment the space opens, and holds every "
     "write that had returned. The write in flight is whole or absent."},
    {"survive", "Through each --disrupt command the whole history is linearizable. Calls may fail "
                "from the start of begin, and within --recover seconds of end the same handles "
                "work again."},
    {NULL, NULL},
};

const ct_promise *ct_promise_of(const char *id)
{
    size_t length = strcspn(id, "/");
    for (const ct_promise *promise = ct_promises; promise->id; promise++) {
        if (strlen(promise->id) == length && strncmp(promise->id, id, length) == 0)
            return promise;
    }
    return NULL;
}

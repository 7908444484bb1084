#include "base/text.h"

#include <inttypes.h>
#include <string.h>

static size_t escape(char piece[static 5], uint8_t byte)
{
    static const char special[] = "\"\\\n\r\t";
    const char *found = byte ? strchr(special, byte) : NULL;
    if (found)
        return (size_t)sprintf(piece, "\\%c", "\"\\nrt"[found - special]);
    return (size_t)sprintf(piece, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
}

void ct_quote(char *text, size_t capacity, const void *bytes, size_t size)
{
    size_t room = capacity - sizeof "\"...";
    size_t length = 0;
    size_t done = 0;
    text[length++] = '"';
    for (; done < size; done++) {
        char piece[5];
        size_t width = escape(piece, ((const uint8_t *)bytes)[done]);
        if (length + width > room)
            break;
        memcpy(text + length, piece, width);
        length += width;
    }
    ct_format(text + length, capacity - length, "\"%s", done < size ? "..." : "");
}

void ct_time_text(char *text, size_t capacity, int64_t time, int64_t origin)
{
    static const struct {
        uint64_t size;
        const char *name;
    } units[] = {{CT_DAY, "d"}, {CT_HOUR, "h"}, {CT_MINUTE, "m"}, {CT_SECOND, "s"}, {1, "ms"}};

    bool later = time >= origin;
    uint64_t left = later ? (uint64_t)time - (uint64_t)origin : (uint64_t)origin - (uint64_t)time;
    /* One short of a round time is a boundary being probed, and reads best that way. */
    bool just_short = left > CT_SECOND && left % CT_SECOND == CT_SECOND - 1;
    left += just_short;

    ct_format(text, capacity, "T%s", !left ? "" : later ? "+" : "-");
    for (size_t i = 0; i < CT_COUNT(units); i++) {
        if (left >= units[i].size)
            ct_append(text, capacity, "%" PRIu64 "%s", left / units[i].size, units[i].name);
        left %= units[i].size;
    }
    if (just_short)
        ct_append(text, capacity, "%s1ms", later ? "-" : "+");
}

void ct_expiry_text(char *text, size_t capacity, int64_t expires, int64_t origin)
{
    char time[48];
    ct_time_text(time, sizeof time, expires, origin);
    if (expires == INT64_MAX)
        ct_format(text, capacity, "forever");
    else
        ct_format(text, capacity, "until %s", time);
}

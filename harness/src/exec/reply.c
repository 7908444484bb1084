#include "exec/reply.h"

#include "contract/name.h"

#include <jansson.h>
#include <string.h>

#define EXCERPT_SIZE 80

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef struct word {
    const char *text;
    int meaning;
} word;

static const word results[] = {
    {"ok", CACHE_OK}, {"no", CACHE_NO}, {"full", CACHE_FULL}, {"error", CACHE_ERROR}, {NULL, 0},
};

static const word notices[] = {{"paused", EXEC_PAUSED}, {"fatal", EXEC_FATAL}, {NULL, 0}};

static const word methods[] = {
    {"get", EXEC_GET},
    {"set", EXEC_SET},
    {"add", EXEC_ADD},
    {"delete", EXEC_DELETE},
    {"delete_if", EXEC_DELETE_IF},
    {"prune", EXEC_PRUNE},
    {"drop", EXEC_DROP},
    {"extend", EXEC_EXTEND},
    {"touch", EXEC_TOUCH},
    {"increment", EXEC_INCREMENT},
    {"clear", EXEC_CLEAR},
    {NULL, 0},
};

static const word claims[] = {
    {"shared", CACHE_SHARED},    {"durable", CACHE_DURABLE},
    {"evicts", CACHE_EVICTS},    {"own_clock", CACHE_OWN_CLOCK},
    {"synced", CACHE_SYNCED},    {"forever", CACHE_FOREVER},
    {"text_keys", CT_TEXT_KEYS}, {NULL, 0},
};

static const word *look_up(const word *words, const char *text)
{
    for (; text && words->text; words++) {
        if (strcmp(words->text, text) == 0)
            return words;
    }
    return NULL;
}

char *exec_excerpt(const char *output, size_t size)
{
    GString *excerpt = g_string_new("`");
    for (size_t i = 0; i < MIN(size, EXCERPT_SIZE); i++) {
        if (g_ascii_isprint(output[i]))
            g_string_append_c(excerpt, output[i]);
        else
            g_string_append_printf(excerpt, "\\x%02x", (unsigned char)output[i]);
    }
    g_string_append(excerpt, size > EXCERPT_SIZE ? "...`" : "`");
    return g_string_free(excerpt, FALSE);
}

static bool refuse(char **problem, const char *field, const char *rule)
{
    *problem = g_strdup_printf("\"%s\" must be %s", field, rule);
    return false;
}

/* A field that is null counts as left out. */
static json_t *field(const json_t *object, const char *name)
{
    json_t *json = json_object_get(object, name);
    return json_is_null(json) ? NULL : json;
}

static bool read_number(const json_t *object, const char *name, uint64_t most, uint64_t *number,
                        char **problem)
{
    const json_t *json = field(object, name);
    if (!json)
        return true;
    double real = json_number_value(json);
    if (!json_is_number(json) || real < 0 || real > (double)most ||
        real != (double)(uint64_t)real) {
        *problem = g_strdup_printf("\"%s\" must be a whole number from 0 to %" G_GUINT64_FORMAT,
                                   name, most);
        return false;
    }
    *number = (uint64_t)real;
    return true;
}

/* One that is out of range is the store's wrong answer, and so is passed on to be judged. */
static bool read_total(const json_t *object, exec_reply *reply, char **problem)
{
    const json_t *json = field(object, "total");
    double real = CLAMP(json_number_value(json), -0x1p62, 0x1p62);
    reply->has_total = json;
    reply->total = (int64_t)real;
    return !json || (json_is_number(json) && real == (double)reply->total) ||
           refuse(problem, "total", "a whole number");
}

static bool read_flag(const json_t *object, const char *name, bool *flag, char **problem)
{
    const json_t *json = field(object, name);
    *flag = json_is_true(json);
    return !json || json_is_boolean(json) || refuse(problem, name, "true or false");
}

static bool read_text(const json_t *object, const char *name, char *text, size_t capacity,
                      char **problem)
{
    const json_t *json = field(object, name);
    if (!json)
        return true;
    if (!json_is_string(json))
        return refuse(problem, name, "a string");
    g_strlcpy(text, json_string_value(json), capacity);
    return true;
}

static bool read_outcome(const json_t *object, exec_reply *reply, char **problem)
{
    if (!field(object, "id"))
        return refuse(problem, "id", "there, with the id of the call");
    const char *said = json_string_value(field(object, "result"));
    const word *result = look_up(results, said);
    const word *notice = look_up(notices, said);
    if (!result && !notice)
        return refuse(problem, "result", "\"ok\", \"no\", \"full\" or \"error\"");
    reply->kind = notice ? (exec_line_kind)notice->meaning : EXEC_ANSWER;
    reply->result = result ? (cache_result)result->meaning : CACHE_ERROR;
    return read_number(object, "id", EXEC_MOST_EXACT, &reply->id, problem) &&
           read_text(object, "error", reply->error, sizeof reply->error, problem);
}

static bool read_methods(const json_t *object, uint32_t *present, char **problem)
{
    static const char rule[] = "a list drawn from get, set, add, delete, delete_if, prune, drop, "
                               "extend, touch, increment and clear";
    const json_t *list = field(object, "methods");
    if (list && !json_is_array(list))
        return refuse(problem, "methods", rule);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const word *method = look_up(methods, json_string_value(json_array_get(list, i)));
        if (!method)
            return refuse(problem, "methods", rule);
        *present |= (uint32_t)method->meaning;
    }
    return true;
}

/* These are shown as they are, and not in quotes. */
static void make_printable(char *text)
{
    for (; *text; text++)
        *text = g_ascii_isprint(*text) ? *text : '?';
}

static bool read_pauses(const json_t *object, exec_greeting *greeting, char **problem)
{
    if (!json_is_string(field(object, "pauses")))
        return read_flag(object, "pauses", &greeting->pauses, problem);
    read_text(object, "pauses", greeting->obstacle, sizeof greeting->obstacle, problem);
    make_printable(greeting->obstacle);
    return true;
}

static bool read_greeting(const json_t *object, exec_greeting *greeting, char **problem)
{
    return read_number(object, "protocol", EXEC_MOST_EXACT, &greeting->protocol, problem) &&
           read_text(object, "name", greeting->name, sizeof greeting->name, problem) &&
           read_flag(object, "concurrent", &greeting->concurrent, problem) &&
           read_flag(object, "counts_tasks", &greeting->counts_tasks, problem) &&
           read_pauses(object, greeting, problem) &&
           read_methods(object, &greeting->methods, problem);
}

static bool read_trait(const json_t *object, const char *name, cache_traits *traits, char **problem)
{
    const word *claim = look_up(claims, name);
    if (claim) {
        bool claimed = false;
        bool valid = read_flag(object, name, &claimed, problem);
        traits->flags |= claimed ? (uint32_t)claim->meaning : 0;
        return valid;
    }
    if (strcmp(name, "max_value_size") == 0)
        return read_number(object, name, EXEC_MOST_EXACT, &traits->max_value_size, problem);
    if (strcmp(name, "capacity") == 0)
        return read_number(object, name, EXEC_MOST_EXACT, &traits->capacity, problem);
    if (strcmp(name, "clock_grain_ms") == 0) {
        uint64_t grain = 0;
        bool valid = read_number(object, name, UINT32_MAX, &grain, problem);
        traits->clock_grain_ms = (uint32_t)grain;
        return valid;
    }
    /* Ignoring a misspelt claim would quietly change the verdict. */
    g_autofree char *excerpt = exec_excerpt(name, strlen(name));
    *problem = g_strdup_printf("there is no trait called %s", excerpt);
    return false;
}

static bool read_traits(const json_t *object, cache_traits *traits, char **problem)
{
    json_t *claimed = field(object, "traits");
    /* PHP and Lua write an empty map as []. */
    if (!claimed || (json_is_array(claimed) && json_array_size(claimed) == 0))
        return true;
    if (!json_is_object(claimed))
        return refuse(problem, "traits", "an object");
    for (void *at = json_object_iter(claimed); at; at = json_object_iter_next(claimed, at)) {
        if (!read_trait(claimed, json_object_iter_key(at), traits, problem))
            return false;
    }
    return true;
}

/* GLib's decoder skips what it does not know, which would blame the store for a bridge's fault. */
static bool is_base64(const char *text, size_t size)
{
    size_t digits = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/");
    size_t padding = strspn(text + digits, "=");
    return size % 4 == 0 && padding <= 2 && digits + padding == size;
}

static bool read_value(const json_t *object, GBytes **value, char **problem)
{
    const json_t *json = field(object, "value");
    if (!json)
        return true;
    const char *text = json_string_value(json);
    if (!text || !is_base64(text, json_string_length(json)))
        return refuse(problem, "value", "standard base64, padded, with no line breaks");
    size_t size = 0;
    guchar *data = g_base64_decode(text, &size);
    *value = g_bytes_new_take(data, size);
    return true;
}

static bool read_notice(const json_t *object, exec_reply *reply, char **problem)
{
    exec_pause *pause = &reply->pause;
    bool valid = read_text(object, "point", pause->point, sizeof pause->point, problem) &&
                 read_text(object, "place", pause->place, sizeof pause->place, problem);
    g_strcanon(pause->point, EXEC_POINT_LETTERS, '?');
    make_printable(pause->place);
    make_printable(reply->error);
    return valid;
}

static bool read_points(const json_t *object, GStrv *names, char **problem)
{
    const json_t *list = field(object, "points");
    if (!list)
        return true;
    bool valid = json_is_array(list);
    *names = g_new0(char *, json_array_size(list) + 1);
    for (size_t i = 0; valid && i < json_array_size(list); i++) {
        const char *name = (*names)[i] = g_strdup(json_string_value(json_array_get(list, i)));
        valid = name && *name && !name[strspn(name, EXEC_POINT_LETTERS)];
    }
    return valid || refuse(problem, "points", "a list of plain words");
}

void exec_reply_clear(exec_reply *reply)
{
    g_clear_pointer(&reply->value, g_bytes_unref);
    g_clear_pointer(&reply->points, g_strfreev);
}

bool exec_reply_parse(const char *line, size_t size, exec_reply *reply, char **problem)
{
    *reply = (exec_reply){0};
    json_error_t error;
    g_autoptr(json_t) object = json_loadb(
        line, size, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
    if (!json_is_object(object)) {
        *problem = object ? g_strdup("it is not a JSON object")
                          : g_strdup_printf("it is not JSON: %s", error.text);
        return false;
    }
    bool valid = read_outcome(object, reply, problem) &&
                 read_greeting(object, &reply->greeting, problem) &&
                 read_traits(object, &reply->traits, problem) &&
                 read_total(object, reply, problem) && read_value(object, &reply->value, problem) &&
                 read_points(object, &reply->points, problem) &&
                 (reply->kind == EXEC_ANSWER || read_notice(object, reply, problem));
    if (!valid || reply->kind != EXEC_ANSWER)
        exec_reply_clear(reply);
    return valid;
}

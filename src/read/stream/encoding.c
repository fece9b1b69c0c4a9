#include "read/stream/encoding.h"

#include "read/libraries.h"

#include <errno.h>

bool encoding_is_known(const char *charset) {
    g_autofree char *converted = g_convert("", 0, "UTF-8", charset, NULL, NULL, NULL);
    return *charset && converted;
}

typedef struct converter {
    GIConv handle;
    const char *charset;
    GString *raw, *text; /* `text` is converted, and handed out from `text_at` on */
    size_t text_at;
    uint64_t line;
} converter;

static bool convert_more(stream *self, converter *state, read_error *error) {
    enum { STEP = 64 << 10, GROWTH = 12 }; /* TSCII, the worst case, makes 12 bytes from one */
    if (!stream_gather(self->below, state->raw, STEP, 0, error))
        return false;
    g_string_set_size(state->text, GROWTH * state->raw->len);
    char *from = state->raw->str, *to = state->text->str;
    size_t unread = state->raw->len, room = state->text->len;
    bool invalid = g_iconv(state->handle, &from, &unread, &to, &room) == (gsize)-1 &&
                   (errno == EILSEQ || (errno == EINVAL && stream_ended(self->below)));
    g_string_erase(state->raw, 0, from - state->raw->str);
    g_string_truncate(state->text, state->text->len - room);
    state->text_at = 0;
    state->line += span_count(span_in(state->text), '\n');
    return !invalid ||
           fail(error, self->name, state->line,
                "this is not valid %s; name the file's encoding with --encoding", state->charset);
}

static ssize_t pull_converted(stream *self, char *into, size_t size, read_error *error) {
    converter *state = self->state;
    while (state->text_at == state->text->len) {
        if (stream_ended(self->below))
            return 0;
        if (!convert_more(self, state, error))
            return -1;
    }
    size = MIN(size, state->text->len - state->text_at);
    memcpy(into, state->text->str + state->text_at, size);
    state->text_at += size;
    return (ssize_t)size;
}

static void release_converter(void *data) {
    converter *state = data;
    g_iconv_close(state->handle);
    g_string_free(state->raw, TRUE);
    g_string_free(state->text, TRUE);
    g_free(state);
}

/* ICU also knows marks such as UTF-7's, which plain text could start with. None of ours starts with
 * a character of ASCII. */
static const char *marked_charset(read_text head, int32_t *size) {
    if (!head.size || (signed char)*head.data > 0)
        return NULL;
    UErrorCode status = U_ZERO_ERROR;
    const char *charset =
        icu()->ucnv_detectUnicodeSignature(head.data, (int32_t)MIN(head.size, 4), size, &status);
    return charset && word_in(charset, "UTF-8 UTF-16LE UTF-16BE UTF-32LE UTF-32BE") ? charset
                                                                                    : NULL;
}

bool encoding_is_marked(read_text head) {
    int32_t size = 0;
    return marked_charset(head, &size) != NULL;
}

bool encoding_open(stream **source, const char *declared, encoding *found, read_error *error) {
    static const stream_layer layer = {pull_converted, release_converter};
    read_text head;
    if (!stream_peek(*source, 4, 0, &head, error))
        return false;
    int32_t mark_size = 0;
    const char *marked = marked_charset(head, &mark_size);
    *found = (encoding){.charset = marked ? marked : declared, .marked = marked != NULL};
    if (marked)
        stream_skip(*source, (size_t)mark_size);
    if (marked && strcmp(marked, "UTF-8") == 0)
        found->charset = NULL;
    if (!found->charset)
        return true;
    /* Under this name, iconv would put a mark before each piece that --annotate writes. */
    if (g_ascii_strcasecmp(found->charset, "UTF-16") == 0)
        found->charset = "UTF-16LE";
    converter state = {
        .handle = g_iconv_open("UTF-8", found->charset), .charset = found->charset, .line = 1};
    if ((intptr_t)state.handle == -1)
        return fail(error, (*source)->name, 0, "this system cannot convert from %s; save as UTF-8",
                    found->charset);
    state.raw = g_string_new(NULL);
    state.text = g_string_new(NULL);
    *source = stream_stack(*source, &layer, g_memdup2(&state, sizeof state));
    return true;
}

size_t encoding_ascii_prefix(read_text bytes) {
    enum { WORDS = 16, BLOCK = WORDS * sizeof(uint64_t) };
    size_t at = 0;
    for (; bytes.size - at >= BLOCK; at += BLOCK) {
        uint64_t all = 0, word;
        for (size_t i = 0; i < WORDS; i++) {
            memcpy(&word, bytes.data + at + i * sizeof word, sizeof word);
            all |= word;
        }
        if (all & UINT64_C(0x8080808080808080))
            break;
    }
    while (at < bytes.size && (unsigned char)bytes.data[at] < 0x80)
        at++;
    return at;
}

bool encoding_is_utf8(read_text bytes) {
    enum { STRETCH = 128 };
    const char *at = bytes.data, *end = span_end(bytes);
    /* GLib checks a short stretch after each run of ASCII. It stops at a NUL or a cut character,
     * and the next round starts there. */
    while ((at += encoding_ascii_prefix(span_between(at, end))) < end) {
        const char *start = at;
        g_utf8_validate_len(start, MIN((size_t)(end - start), STRETCH), &at);
        if (at == start)
            return false;
    }
    return true;
}

bool encoding_is_binary(read_text head) {
    unsigned char start[1024]; /* of a fixed size, so that compilers use vectors */
    size_t size = MIN(head.size, sizeof start);
    memset(start, ' ', sizeof start);
    memcpy(start, head.data, size);
    uint16_t controls = 0;
    for (size_t i = 0; i < sizeof start; i++)
        controls +=
            (start[i] < '\t') | ((start[i] > '\r') & (start[i] < ' ') & (start[i] != '\033'));
    return controls > 2 && controls > size / 32;
}

void encoding_append(GString *out, read_text bytes) {
    if (encoding_is_utf8(bytes)) {
        span_append(out, bytes);
        return;
    }
    /* GMime's result ends at a NUL, so it gets the pieces between them. */
    for (const char *at = bytes.data, *end = span_end(bytes); at < end;) {
        size_t size = strnlen(at, (size_t)(end - at));
        if (size) {
            g_autofree char *decoded = gmime()->utils_decode_8bit(NULL, at, size);
            g_autofree char *valid = g_utf8_make_valid(decoded, -1);
            g_string_append(out, valid);
        } else {
            g_string_append_c(out, ' ');
        }
        at += MAX(size, 1);
    }
}

void encoding_append_declared(GString *out, read_text bytes, const char *charset) {
    /* These names are often put on text that is really UTF-8 or Windows-1252. */
    g_autofree char *name =
        g_ascii_strdown(charset ? gmime()->charset_canon_name(charset) : "", -1);
    bool vague = !*name || word_in(name, "us-ascii ascii iso-8859-1 utf-8");
    GMimeFilter *filter =
        vague || !bytes.size ? NULL : gmime()->filter_charset_new(charset, "UTF-8");
    if (filter) {
        char *converted = NULL;
        size_t spare = 0;
        gmime()->filter_complete(filter, (char *)bytes.data, bytes.size, 0, &converted, &bytes.size,
                                 &spare);
        bytes.data = converted;
    }
    encoding_append(out, bytes);
    if (filter)
        gmime()->g_object_unref(filter);
}

bool encoding_append_as(GString *out, read_text text, const char *charset) {
    gsize size = 0;
    g_autofree char *converted =
        g_convert(text.data, (gssize)text.size, charset, "UTF-8", NULL, &size, NULL);
    if (converted)
        span_append(out, (read_text){converted, size});
    return converted != NULL;
}

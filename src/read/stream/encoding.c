#include "read/stream/encoding.h"

#include "read/stream/charset.h"

#include <errno.h>
#include <iconv.h>

#define REPLACEMENT "\xEF\xBF\xBD"

/* ---- UTF-8 ---- */

size_t encoding_ascii_prefix(bagwise_text bytes) {
    enum { WORDS = 16, BLOCK = WORDS * sizeof(uint64_t) };
    size_t at = 0;
    for (; bytes.size - at >= BLOCK; at += BLOCK) {
        uint64_t all = 0;
        for (size_t i = 0; i < WORDS; i++)
            all |= bw_load64(bytes.data + at + i * sizeof all);
        if (all & UINT64_C(0x8080808080808080))
            break;
    }
    while (at < bytes.size && (unsigned char)bytes.data[at] < 0x80)
        at++;
    return at;
}

/* The size of the character outside ASCII that starts here, or 0 if it is not well formed. */
static inline size_t character_size(const char *start, size_t left) {
    const unsigned char *at = (const unsigned char *)start;
    if (left < 2 || (at[1] & 0xC0) != 0x80)
        return 0;
    if (at[0] < 0xE0)
        return at[0] >= 0xC2 ? 2 : 0;
    unsigned lead = (unsigned)at[0] << 8 | at[1];
    if (left < 3 || (at[2] & 0xC0) != 0x80)
        return 0;
    if (at[0] < 0xF0)
        return lead >= 0xE0A0 && (lead < 0xEDA0 || lead > 0xEDBF) ? 3 : 0;
    return left >= 4 && (at[3] & 0xC0) == 0x80 && lead >= 0xF090 && lead <= 0xF48F ? 4 : 0;
}

static size_t utf8_prefix(bagwise_text bytes) {
    enum { STRETCH = 128 }; /* checked byte by byte, before looking for a run of ASCII again */
    size_t at = 0;
    while ((at += encoding_ascii_prefix(span_after(bytes, at))) < bytes.size)
        for (size_t stop = bw_min(at + STRETCH, bytes.size), size; at < stop; at += size)
            if (!(size = (signed char)bytes.data[at] >= 0
                             ? 1
                             : character_size(bytes.data + at, bytes.size - at)))
                return at;
    return at;
}

bool encoding_is_utf8(bagwise_text bytes) {
    return utf8_prefix(bytes) == bytes.size;
}

typedef struct utf8_counts {
    size_t characters, bad_bytes; /* outside ASCII */
} utf8_counts;

static utf8_counts count_utf8(bagwise_text bytes) {
    utf8_counts counts = {0};
    while ((bytes = span_after(bytes, encoding_ascii_prefix(bytes))).size) {
        size_t size = character_size(bytes.data, bytes.size);
        counts.characters += size > 0;
        counts.bad_bytes += size == 0;
        for (bytes = span_after(bytes, bw_max(size, 1));
             bytes.size && (size = character_size(bytes.data, bytes.size)); counts.characters++)
            bytes = span_after(bytes, size);
    }
    return counts;
}

/* In other charsets, bytes form a character of UTF-8 only by chance, and far less often than not.
 */
static bool is_mostly_utf8(bagwise_text bytes) {
    if (encoding_is_utf8(bytes))
        return true;
    utf8_counts counts = count_utf8(bytes);
    return counts.characters >= counts.bad_bytes;
}

/* Text has the odd control character, and random bytes have one in ten. */
bool encoding_is_binary(bagwise_text head) {
    unsigned char start[1024]; /* of a fixed size, so that compilers use vectors */
    size_t size = bw_min(head.size, sizeof start);
    memset(start, ' ', sizeof start);
    memcpy(start, head.data, size);
    uint16_t controls = 0;
    for (size_t i = 0; i < sizeof start; i++)
        controls +=
            (start[i] < '\t') | ((start[i] > '\r') & (start[i] < ' ') & (start[i] != '\033'));
    return controls > 2 && controls > size / 32;
}

/* ---- Charsets' names ---- */

/* A label stands for the wider charset that Windows writes under it, as in the WHATWG's Encoding
 * Standard. Other labels mean the same to iconv. */
const char *encoding_of_label(const char *label) {
    static const char *const meanings[][2] = {
        {WESTERN_CHARSET,
         "windows-1252 cp1252 x-cp1252 iso-8859-1 iso8859-1 iso_8859-1 latin1 l1 ascii "
         "us-ascii ansi_x3.4-1968"},
        {"Windows-1250", "windows-1250 cp1250 x-cp1250"},
        {"Windows-1251", "windows-1251 cp1251 x-cp1251 win-1251"},
        {"Windows-1254", "windows-1254 cp1254 iso-8859-9 iso8859-9 latin5"},
        {"CP874", "windows-874 tis-620 iso-8859-11 dos-874"},
        {"CP932", "shift_jis shift-jis sjis x-sjis ms_kanji ms932 windows-31j csshiftjis"},
        {"EUC-JP", "x-euc-jp"},
        {"ISO-2022-JP-3", "iso-2022-jp csiso2022jp"},
        {"GB18030", "gb2312 gb_2312 gb_2312-80 csgb2312 gbk x-gbk chinese iso-ir-58"},
        {"CP949", "euc-kr cseuckr ks_c_5601-1987 ks_c_5601-1989 ksc5601 ksc_5601 korean "
                  "windows-949"},
        {"CP950", "big5 cn-big5 csbig5 x-x-big5"},
        {"ISO-8859-6", "iso-8859-6-i iso-8859-6-e"},
        {"ISO-8859-8", "iso-8859-8-i iso-8859-8-e logical visual"},
        {"KOI8-R", "koi koi8 koi8_r"},
        {"MACINTOSH", "mac x-mac-roman macroman"},
        {"MACCYRILLIC", "x-mac-cyrillic x-mac-ukrainian"},
        {"UTF-8", "utf-8 utf8 unicode-1-1-utf-8"},
        /* Under this name, iconv would put a mark before each piece that is written back. */
        {"UTF-16LE", "utf-16 utf16 ucs-2 unicode"},
    };
    for (size_t i = 0; i < BW_LENGTH(meanings); i++)
        if (span_in(span_trim(bw_text_of(label)), meanings[i][1]))
            return meanings[i][0];
    return label;
}

static bool is_open(iconv_t handle) {
    return (intptr_t)handle != -1;
}

bool encoding_is_known(const char *charset) {
    iconv_t handle = iconv_open("UTF-8", encoding_of_label(charset));
    return is_open(handle) && iconv_close(handle) == 0 && *charset;
}

static const char *marked_charset(bagwise_text head, size_t *size) {
    static const struct {
        bagwise_text mark;
        const char *charset;
    } marks[] = {{{BYTE_ORDER_MARK, 3}, "UTF-8"},
                 {{"\xFF\xFE\0\0", 4}, "UTF-32LE"},
                 {{"\0\0\xFE\xFF", 4}, "UTF-32BE"},
                 {{"\xFF\xFE", 2}, "UTF-16LE"},
                 {{"\xFE\xFF", 2}, "UTF-16BE"}};
    for (size_t i = 0; i < BW_LENGTH(marks); i++)
        if (head.size >= marks[i].mark.size &&
            memcmp(head.data, marks[i].mark.data, marks[i].mark.size) == 0) {
            *size = marks[i].mark.size;
            return marks[i].charset;
        }
    *size = 0;
    return NULL;
}

bool encoding_is_marked(bagwise_text head) {
    size_t size;
    return marked_charset(head, &size) != NULL;
}

/* ---- Converting ---- */

/* Converts from the front of `rest`, and gives the errno value that stopped it, or 0. With no
 * `rest`, it gives out what the converter holds back, such as a letter that an accent may follow.
 */
static int convert(iconv_t handle, bagwise_text *rest, bagwise_buffer *out) {
    enum { LONGEST_CHARACTER = 32 };
    char *from = rest ? (char *)rest->data : NULL;
    size_t unread = rest ? rest->size : 0;
    int stop = E2BIG;
    while (stop == E2BIG) {
        if (!bw_reserve(out, unread + LONGEST_CHARACTER))
            return ENOMEM;
        char *to = out->items + out->count;
        size_t room = out->capacity - out->count - 1;
        stop = iconv(handle, rest ? &from : NULL, &unread, &to, &room) == SIZE_MAX ? errno : 0;
        out->count = (size_t)(to - out->items);
    }
    if (rest)
        *rest = (bagwise_text){from, unread};
    return stop;
}

/* Windows and the web read the gaps in these code pages as the controls U+0080 to U+009F. */
static bool is_gap(const char *charset, char byte) {
    return span_starts(bw_text_of(charset), "Windows-125") && (byte & 0xE0) == 0x80;
}

static int decode(iconv_t handle, const char *charset, bagwise_text *rest, bagwise_buffer *out) {
    int stop;
    while ((stop = convert(handle, rest, out)) == EILSEQ && is_gap(charset, *rest->data)) {
        bw_put_bytes(out, (char[]){'\xC2', *rest->data}, 2);
        *rest = span_after(*rest, 1);
    }
    return stop;
}

/* False if iconv does not know the charset. */
static bool decode_all(bagwise_buffer *out, bagwise_text bytes, const char *charset) {
    iconv_t handle = iconv_open("UTF-8", charset);
    if (!is_open(handle))
        return false;
    size_t unit = span_starts_caseless(bw_text_of(charset), "UTF-16") ? 2 : 1;
    while (decode(handle, charset, &bytes, out) && bytes.size && !out->failed) {
        bw_put(out, REPLACEMENT);
        bytes = span_after(bytes, bw_min(unit, bytes.size));
    }
    convert(handle, NULL, out);
    iconv_close(handle);
    return true;
}

bool encoding_append_as(bagwise_buffer *out, bagwise_text text, const char *charset) {
    iconv_t handle = iconv_open(charset, "UTF-8");
    if (!is_open(handle))
        return false;
    int stop;
    while ((stop = convert(handle, &text, out)) == EILSEQ && span_starts(text, "\xC2") &&
           is_gap(charset, text.data[1])) {
        bw_put_bytes(out, text.data + 1, 1);
        text = span_after(text, 2);
    }
    convert(handle, NULL, out);
    iconv_close(handle);
    return !stop;
}

/* Files that Excel began and a script went on with have both UTF-8 and Windows-1252. A Western text
 * has far more plain letters than accented ones, which other charsets' texts do not. */
bool encoding_mend(bagwise_buffer *out, bagwise_text bytes) {
    utf8_counts counts = count_utf8(bytes);
    if (counts.bad_bytes && !counts.characters && 3 * counts.bad_bytes <= bytes.size + 3 &&
        decode_all(out, bytes, WESTERN_CHARSET))
        return true;
    for (size_t size; (size = utf8_prefix(bytes)) < bytes.size;) {
        bw_put_bytes(out, bytes.data, size);
        bw_put(out, REPLACEMENT);
        bytes = span_after(bytes, size + 1);
    }
    bw_put_text(out, bytes);
    return !counts.bad_bytes;
}

/* Gives NULL for UTF-8, which encoding_mend reads along with any Western lines among it. A stray
 * byte or two is no ground to refuse a file, nor to settle the charset of what has yet to come. */
static bool detect(bagwise_text bytes, bool is_all, const char *name, const char **charset,
                   bagwise_error *error) {
    utf8_counts counts = count_utf8(bytes);
    bool stray = counts.bad_bytes <= 2;
    *charset = NULL;
    if (stray && !is_all)
        return true;
    bool found = charset_detect(bytes, decode_all, name, charset, error);
    /* By chance, Western text has far under one character of UTF-8 to eight bad bytes. */
    if (strcmp(*charset, WESTERN_CHARSET) == 0 &&
        (found ? 8 * counts.characters > counts.bad_bytes : stray))
        *charset = NULL;
    return found || (stray && error->status == BAGWISE_ERROR_INPUT);
}

bool encoding_append(bagwise_buffer *out, bagwise_text bytes, const char *declared,
                     const char *name, bagwise_error *error) {
    size_t mark_size;
    const char *charset = marked_charset(bytes, &mark_size);
    bytes = span_after(bytes, mark_size);
    /* A declaration that could be read as ASCII is not itself in UTF-16. */
    if (!charset && declared && *declared) {
        charset = encoding_of_label(declared);
        if (span_starts_caseless(bw_text_of(charset), "UTF-16") &&
            !memchr(bytes.data, 0, bytes.size))
            charset = NULL;
    }
    /* Programs put these two labels on whatever they are given. */
    bool western = option_is(charset, WESTERN_CHARSET),
         vague = western || option_is(charset, "UTF-8");
    bool ok = true;
    if (!charset || vague || !decode_all(out, bytes, charset)) {
        charset = NULL;
        if (!is_mostly_utf8(bytes))
            ok = western ? (charset = WESTERN_CHARSET) != NULL
                         : detect(bytes, true, name, &charset, error);
        if (!charset || !decode_all(out, bytes, charset))
            encoding_mend(out, bytes);
    }
    return out->failed ? fail_memory(error) : ok;
}

/* ---- Streams ---- */

enum { GLANCE = 16 << 10 }; /* bytes that are enough to know UTF-8 by */

typedef struct converter {
    encoding *undetected; /* NULL once the charset is known */
    const char *charset;  /* NULL while bytes pass as they are */
    iconv_t handle;
    bagwise_buffer raw, text; /* `text` is converted, and handed out from `text_at` on */
    size_t text_at;
    bool invalid, flushed;
} converter;

static bool start_converting(stream *self, const char *charset, bagwise_error *error) {
    converter *state = self->state;
    if (!is_open(state->handle = iconv_open("UTF-8", charset)))
        return errno == ENOMEM
                   ? fail_memory(error)
                   : fail(error, self->name, 0,
                          "this system cannot convert from %s; save it as UTF-8", charset);
    state->charset = charset;
    return true;
}

static bool convert_more(stream *self, converter *state, bagwise_error *error) {
    enum { STEP = 64 << 10 };
    if (state->invalid)
        return fail(error, self->name, 0,
                    "this is not valid %s; name the file's encoding with `encoding`",
                    state->charset);
    if (!stream_gather(self->below, &state->raw, STEP, 0, error))
        return false;
    bagwise_text rest = bw_buffer_text(&state->raw);
    bool ended = stream_ended(self->below);
    state->text.count = state->text_at = 0;
    int stop = decode(state->handle, state->charset, &rest, &state->text);
    state->invalid = stop == EILSEQ || (stop == EINVAL && ended);
    state->flushed = ended && !state->invalid;
    if (state->flushed)
        convert(state->handle, NULL, &state->text);
    if ((state->raw.count = rest.size))
        memmove(state->raw.items, rest.data, rest.size);
    return !state->text.failed || fail_memory(error);
}

/* Looks at whole lines, from one that is not all ASCII. */
static bool detect_in_stream(stream *self, converter *state, bagwise_error *error) {
    enum { LONG_LOOK = 1 << 20, PATIENCE = 50 };
    stream *source = self->below;
    bagwise_text head;
    const char *charset = NULL;
    if (!stream_peek(source, GLANCE, 0, &head, error))
        return false;
    head.size = bw_min(head.size, GLANCE);
    size_t lines = span_whole_lines(head, true);
    if (!encoding_is_utf8((bagwise_text){head.data, lines ? lines : head.size})) {
        if (!stream_peek(source, LONG_LOOK, PATIENCE, &head, error))
            return false;
        /* A pipe's writer may have paused within a character. */
        while (!source->drained && head.size < GLANCE && !span_whole_lines(head, true))
            if (!stream_peek(source, head.size + 1, STREAM_WAIT, &head, error))
                return false;
        if (!source->drained && (lines = span_whole_lines(head, true)))
            head.size = lines;
        if (!is_mostly_utf8(head) && !detect(head, source->drained, self->name, &charset, error))
            return false;
    }
    *state->undetected = (encoding){.charset = charset, .detected = true};
    state->undetected = NULL;
    return !charset || start_converting(self, charset, error);
}

static ssize_t pull_converted(stream *self, char *into, size_t size, bagwise_error *error) {
    converter *state = self->state;
    if (state->undetected) {
        ssize_t got = stream_read(self->below, into, size, error);
        bagwise_text bytes = {into, got > 0 ? (size_t)got : 0};
        size_t plain = encoding_ascii_prefix(bytes);
        if (plain == bytes.size)
            return got;
        plain = span_whole_lines((bagwise_text){into, plain + 1}, true);
        if (!stream_unread(self->below, span_after(bytes, plain), error) ||
            (!plain && !detect_in_stream(self, state, error)))
            return -1;
        if (plain)
            return (ssize_t)plain;
    }
    if (!state->charset)
        return stream_read(self->below, into, size, error);
    while (state->text_at == state->text.count) {
        if (state->flushed)
            return 0;
        if (!convert_more(self, state, error))
            return -1;
    }
    size = bw_min(size, state->text.count - state->text_at);
    memcpy(into, state->text.items + state->text_at, size);
    state->text_at += size;
    return (ssize_t)size;
}

static void release_converter(void *data) {
    converter *state = data;
    if (state->charset)
        iconv_close(state->handle);
    bagwise_buffer_release(&state->raw);
    bagwise_buffer_release(&state->text);
    free(state);
}

static bool stack_converter(stream **source, bagwise_error *error) {
    static const stream_layer layer = {pull_converted, release_converter};
    return stream_stack(source, &layer, bw_allocate_zeroed(1, sizeof(converter)), error);
}

bool encoding_open(stream **source, const char *given, encoding *found, bagwise_error *error) {
    bagwise_text head;
    if (!stream_peek(*source, 4, 0, &head, error))
        return false;
    size_t mark_size;
    const char *marked = marked_charset(head, &mark_size);
    stream_skip(*source, mark_size);
    *found = (encoding){.detected = marked || given, .marked = marked != NULL};
    if (!found->detected || option_is(marked, "UTF-8"))
        return true;
    found->charset = marked ? marked : encoding_of_label(given);
    return stack_converter(source, error) && start_converting(*source, found->charset, error);
}

bool encoding_detect(stream **source, encoding *found, bagwise_error *error) {
    /* Most files show at once that they are UTF-8, and then need no layer. */
    bagwise_text head;
    if (!stream_peek(*source, 0, 0, &head, error))
        return false;
    head = span_after(head, encoding_ascii_prefix(head));
    if (head.size > GLANCE || !(*source)->drained)
        head.size = span_whole_lines((bagwise_text){head.data, bw_min(head.size, GLANCE)}, true);
    else if (!head.size)
        found->detected = true;
    found->detected |= head.size && encoding_is_utf8(head);
    if (found->detected)
        return true;
    if (!stack_converter(source, error))
        return false;
    ((converter *)(*source)->state)->undetected = found;
    return true;
}

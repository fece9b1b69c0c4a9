#include "read/stream/encoding.h"

/* ---- UTF-8 ---- */

/* In other charsets, bytes form a character of UTF-8 only by chance, and less often than not. */
static bool is_mostly_utf8(bagwise_text bytes) {
    size_t characters = 0, bad_bytes = 0;
    for (size_t size; (size = bw_utf8_prefix(bytes)) < bytes.size || bad_bytes; bad_bytes++) {
        for (size_t i = 0; i < size; i++)
            characters += (unsigned char)bytes.data[i] >= 0xC0;
        if (size == bytes.size)
            break;
        bytes = span_after(bytes, size + 1);
    }
    return characters >= bad_bytes;
}

void encoding_mend(bagwise_buffer *out, bagwise_text bytes) {
    for (size_t size; (size = bw_utf8_prefix(bytes)) < bytes.size;) {
        bw_put_bytes(out, bytes.data, size);
        bw_put(out, "\xEF\xBF\xBD");
        bytes = span_after(bytes, size + 1);
    }
    bw_put_text(out, bytes);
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

/* ---- Whole texts ---- */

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

bool encoding_append_as(bagwise_buffer *out, bagwise_text text, const char *charset,
                        const char *name, bagwise_error *error) {
    SCOPED(recoder_close) recoder strict = {0};
    return recoder_open(&strict, "UTF-8", charset, true, error) &&
           (recode(&strict, text, true, out) ||
            fail(error, name, 0, "a label cannot be written in %s; save the file as UTF-8",
                 charset));
}

bool encoding_append(bagwise_buffer *out, bagwise_text bytes, const char *declared,
                     const char *name, guess *found, bagwise_error *error) {
    size_t mark_size;
    const char *charset = marked_charset(bytes, &mark_size);
    bytes = span_after(bytes, mark_size);
    /* A declaration that could be read as ASCII is not itself in UTF-16. */
    if (!charset && declared && *declared) {
        charset = charset_of_label(declared);
        if (span_starts_caseless(bw_text_of(charset), "UTF-16") &&
            !memchr(bytes.data, 0, bytes.size))
            charset = NULL;
    }
    /* Programs put these two labels on whatever they are given. */
    if (option_is(charset, "UTF-8") || (option_is(charset, WESTERN) && is_mostly_utf8(bytes)))
        charset = NULL;
    if (charset && charset_decode(out, bytes, charset, error))
        return true;
    if (is_mostly_utf8(bytes)) {
        encoding_mend(out, bytes);
        return true;
    }
    guess unwanted;
    found = found ? found : &unwanted;
    return charset_guess(bytes, name, found, error) &&
           charset_decode(out, bytes, found->charset, error);
}

/* ---- Streams ---- */

enum { GLANCE = 16 << 10 }; /* bytes that are enough to know UTF-8 by */

typedef struct converter {
    encoding *found;
    recoder recoder; /* once there is a charset */
} converter;

static bool start_converting(converter *state, bagwise_error *error) {
    return recoder_open(&state->recoder, state->found->read_as.charset, "UTF-8", true, error);
}

/* Looks at whole lines, from one that is not all ASCII. */
static bool detect_in_stream(stream *source, converter *state, bagwise_error *error) {
    enum { LONG_LOOK = 1 << 20, PATIENCE = 50 };
    bagwise_text head;
    if (!stream_peek(source, GLANCE, 0, &head, error))
        return false;
    head.size = bw_min(head.size, GLANCE);
    size_t lines = span_whole_lines(head, true);
    head.size = lines ? lines : head.size;
    if (!bw_is_utf8(head)) {
        if (!stream_peek(source, LONG_LOOK, PATIENCE, &head, error))
            return false;
        /* A pipe's writer may have paused within a character. */
        while (!source->drained && head.size < GLANCE && !span_whole_lines(head, true))
            if (!stream_peek(source, head.size + 1, STREAM_WAIT, &head, error))
                return false;
        if (!source->drained && (lines = span_whole_lines(head, true)))
            head.size = lines;
    }
    state->found->detected = true;
    return is_mostly_utf8(head) ||
           (charset_guess(head, source->name, &state->found->read_as, error) &&
            start_converting(state, error));
}

/* Until the charset is known, only whole lines of ASCII pass. */
static read_status pull_unconverted(stream *source, converter *state, bagwise_buffer *out,
                                    size_t wanted, bagwise_error *error) {
    size_t start = out->count;
    if (!stream_gather(source, out, start + wanted, 0, error))
        return READ_FAILED;
    bagwise_text bytes = span_after(bw_buffer_text(out), start);
    size_t plain = state->found->detected ? bytes.size : bw_ascii_prefix(bytes);
    if (plain == bytes.size)
        return stream_ended(source) ? READ_END : READ_MORE;
    plain = span_whole_lines((bagwise_text){bytes.data, plain + 1}, true);
    out->count = start + plain;
    return stream_unread(source, span_after(bytes, plain), error) &&
           (plain || detect_in_stream(source, state, error));
}

static read_status pull_converted(stream *self, bagwise_buffer *out, size_t wanted,
                                  bagwise_error *error) {
    converter *state = self->state;
    const char *charset = state->found->read_as.charset;
    bagwise_text bytes;
    if (!charset)
        return pull_unconverted(self->below, state, out, wanted, error);
    if (!stream_next(self->below, &bytes, error))
        return READ_FAILED;
    if (!recode(&state->recoder, bytes, !bytes.size, out))
        return fail(error, self->name, 0,
                    "this is not valid %s; name the file's encoding with `encoding`", charset);
    return bytes.size ? READ_MORE : READ_END;
}

static void release_converter(void *state) {
    recoder_close(&((converter *)state)->recoder);
}

static bool stack_converter(stream **source, encoding *found, bagwise_error *error) {
    static const stream_layer layer = {pull_converted, sizeof(converter), release_converter};
    if (!stream_stack(source, stream_new(&layer, (*source)->name, error)))
        return false;
    converter *state = (*source)->state;
    state->found = found;
    return !found->detected || start_converting(state, error);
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
    found->read_as.charset = marked ? marked : charset_of_label(given);
    return stack_converter(source, found, error);
}

bool encoding_detect(stream **source, encoding *found, bagwise_error *error) {
    /* Most files show at once that they are UTF-8, and then need no layer. */
    bagwise_text head;
    if (!stream_peek(*source, 0, 0, &head, error))
        return false;
    head = span_after(head, bw_ascii_prefix(head));
    if (head.size > GLANCE || !(*source)->drained)
        head.size = span_whole_lines((bagwise_text){head.data, bw_min(head.size, GLANCE)}, true);
    else if (!head.size)
        found->detected = true;
    found->detected |= head.size && bw_is_utf8(head);
    return found->detected || stack_converter(source, found, error);
}

#include "read/mail/mail.h"

#include "read/document/html.h"
#include "read/module/mail.h"

#include <stdio.h>

#define OUR_HEADER "X-Bagwise"

/* Filters' verdicts, and what mail programs note as a message is fetched, read and filed. */
static bool is_later_note(bagwise_text name) {
    static const char *const families[] = {"x-spam-",  "x-bagwise-", "x-mozilla-",   "x-evolution",
                                           "x-kmail-", "x-gnus-",    "x-offlineimap"};
    for (size_t i = 0; i < BW_LENGTH(families); i++)
        if (span_starts_caseless(name, families[i]))
            return true;
    return span_in(name, "x-bagwise x-spam x-bogosity status x-status x-keywords x-label x-uid "
                         "x-uidl x-tuid x-imap x-imapbase x-account-key x-gmail-labels x-gm-thrid "
                         "x-from-line x-mozilla content-length lines");
}

/* The name of the field that starts on this line; empty if none does. */
static bagwise_text field_name(bagwise_text line) {
    size_t size = 0;
    while (size < line.size && (signed char)line.data[size] > ' ' && line.data[size] != ':')
        size++;
    return (bagwise_text){line.data,
                          span_starts(span_trim(span_after(line, size)), ":") ? size : 0};
}

static bool continues_field(bagwise_text line) {
    return *line.data == ' ' || *line.data == '\t';
}

/* A line's end is LF after any CRs, or else one CR. An mbox puts ">" before "From ", and some kinds
 * do so again at each move, so all of those go. */
static bagwise_text take_plain_line(bagwise_text *rest) {
    bagwise_text line = span_take_line(rest, true);
    size_t returns = 0, quotes = 0;
    if (rest->size && rest->data[-1] == '\r')
        while (returns < bw_min(rest->size - 1, 2) && rest->data[returns] == '\r')
            returns++;
    if (returns && rest->data[returns] == '\n')
        *rest = span_after(*rest, returns + 1);
    while (quotes < line.size && line.data[quotes] == '>')
        quotes++;
    bagwise_text bare = span_after(line, quotes); /* the last line has lost its trailing spaces */
    return span_starts(bare, "From ") || (!rest->size && span_is(bare, "From")) ? bare : line;
}

static void put_line(bagwise_buffer *out, bagwise_text line) {
    bw_put_text(out, line);
    bw_put(out, "\n");
}

/* Writes the message as it was before any mailbox held it. Lines of its header that are no field,
 * such as a body with no blank line before it, go to `strays`, because GMime would drop them. */
static void restore(bagwise_text rest, bagwise_buffer *out, bagwise_buffer *strays) {
    rest = span_trim(rest);
    bagwise_buffer *field_goes_to = strays;
    for (bool in_envelope = true; rest.size;) {
        bagwise_text line = take_plain_line(&rest), name = field_name(line);
        if (!line.size && !in_envelope)
            break;
        if ((in_envelope &= !line.size || (span_starts(line, "From ") && !name.size)))
            continue;
        if (!continues_field(line))
            field_goes_to = !name.size ? strays : is_later_note(name) ? NULL : out;
        if (field_goes_to)
            put_line(field_goes_to, line);
    }
    bagwise_buffer *body_goes_to = out->count ? out : strays;
    for (bw_put(body_goes_to, "\n"); rest.size;)
        put_line(body_goes_to, take_plain_line(&rest));
}

typedef struct gatherer {
    const mail_module *module;
    bagwise_buffer *out;
    const char *given;     /* the user's charset, or NULL */
    bagwise_text message;  /* the innermost so far */
    charset_label charset; /* the first that it declares, once a header has needed that */
    bagwise_buffer *strays;
    size_t depth;
    bool failed; /* with `error` */
    bagwise_error *error;
} gatherer;

static void add_message(gatherer *outer, bagwise_text message);

/* A stranger's bytes must not stop the mail, so only a failure of our own counts. */
static bool check(gatherer *self, bool ok, const bagwise_error *cause) {
    if (!ok && cause->status != BAGWISE_ERROR_INPUT) {
        *self->error = *cause;
        self->failed = true;
    }
    return ok;
}

static void convert(gatherer *self, bagwise_text bytes, const char *declared, bagwise_buffer *out) {
    self->failed |=
        !encoding_append(out, bytes, *declared ? declared : self->given, NULL, self->error);
}

/* A header's raw bytes are in UTF-8, or else most likely in the charset of the body. */
static void convert_raw(gatherer *self, bagwise_text bytes, bagwise_buffer *out) {
    if (bw_is_utf8(bytes) && !memchr(bytes.data, '\033', bytes.size)) {
        bw_put_text(out, bytes);
        return;
    }
    if (self->message.size)
        self->charset = charset_parameter(self->message, "charset");
    self->message.size = 0;
    convert(self, bytes, self->charset.text, out);
}

/* Unfolds a value, and gives its encoded words the charsets that their labels mean on the web. */
static void prepare_value(bagwise_text value, bagwise_buffer *out) {
    for (value = span_trim(value); value.size; value = span_after(value, 1)) {
        if (!is_space(*value.data) || !is_space(value.data[1]))
            bw_put_bytes(out, is_space(*value.data) ? " " : value.data, 1);
        charset_label label = {""};
        size_t size = span_starts(value, "=?") ? strcspn(value.data + 2, "?* \n") : 0;
        if (!size || size >= sizeof label.text || value.data[2 + size] != '?')
            continue;
        const char *charset = encoding_of_label(memcpy(label.text, value.data + 2, size));
        /* GMime converts with iconv, which has Windows's Japanese signs under other names. */
        bw_format(out, "?%s",
                  span_in(bw_text_of(charset), "euc-jp x-euc-jp")           ? "EUC-JP-MS"
                  : span_in(bw_text_of(charset), "iso-2022-jp csiso2022jp") ? "ISO-2022-JP-3"
                                                                            : charset);
        value = span_after(value, 1 + size);
    }
}

static void on_header(void *state, const char *name, const char *raw) {
    gatherer *self = state;
    if (is_later_note(bw_text_of(name)))
        return;
    SCOPED_BUFFER utf8 = {0};
    SCOPED_BUFFER value = {0};
    convert_raw(self, bw_text_of(raw), &utf8);
    prepare_value(bw_text_of(bw_buffer_string(&utf8)), &value);
    encoding_mend(self->out, bw_text_of(name));
    bw_put(self->out, ": ");
    if (span_find(bw_buffer_text(&value), "=?")) {
        utf8.count = 0;
        self->module->decode_header(bw_buffer_string(&value), &utf8);
        encoding_mend(self->out, bw_buffer_text(&utf8));
    } else {
        bw_put_text(self->out, bw_buffer_text(&value));
    }
    bw_put(self->out, "\n");
    self->out->failed |= utf8.failed || value.failed;
}

typedef enum part_kind {
    PART_OTHER,
    PART_TEXT,
    PART_HTML,
    PART_UNKNOWN,
    PART_MESSAGE,
    PART_SIGNED
} part_kind;

static part_kind kind_of(const char *content_type) {
    content_type += strspn(content_type, " \t\n\"'");
    bagwise_text subtype = {content_type, strcspn(content_type, "; \t\n\"',(")};
    bagwise_text type = span_take_until(&subtype, '/');
    if (span_in(subtype, "html xhtml+xml") || span_is_caseless(type, "html"))
        return PART_HTML;
    if (span_in(subtype, "pkcs7-mime x-pkcs7-mime"))
        return PART_SIGNED;
    if (span_is_caseless(type, "message"))
        return PART_MESSAGE;
    if (span_is_caseless(type, "text") || span_is_caseless(subtype, "pgp"))
        return PART_TEXT;
    /* RFC 2045 makes plain text of a part whose type is missing or invalid. */
    return subtype.size && span_in(type, "application image audio video font model") ? PART_OTHER
                                                                                     : PART_UNKNOWN;
}

static bool wants_part(const char *content_type) {
    return kind_of(content_type) != PART_OTHER;
}

/* S/MIME may put the message inside its signature (RFC 5652): in octet strings, which follow the
 * identifier for plain data. If it is encrypted, other things follow that. */
static void unwrap_signed(bagwise_text der, bagwise_buffer *out) {
    enum { OCTETS = 0x04, OCTETS_IN_PIECES = 0x24, CONTENT = 0xA0, LONG_SIZE = 0x80 };
    static const char plain_data[] = "\x06\x09\x2A\x86\x48\x86\xF7\x0D\x01\x07\x01";
    const uint8_t *at = (const uint8_t *)span_find(der, plain_data);
    const uint8_t *end = (const uint8_t *)span_end(der);
    for (at = at ? at + strlen(plain_data) : end; end - at >= 2;) {
        size_t tag = *at++, size = *at++;
        if (tag != OCTETS && tag != OCTETS_IN_PIECES && (tag != CONTENT || out->count))
            return;
        if (size >= LONG_SIZE) {
            size_t digits = size - LONG_SIZE;
            for (size = 0; digits && at < end; digits--)
                size = size << 8 | *at++;
        }
        size = tag == OCTETS ? bw_min(size, (size_t)(end - at)) : 0;
        bw_put_bytes(out, at, size);
        at += size;
    }
}

static void on_body(void *state, const char *content_type, bagwise_text bytes) {
    gatherer *self = state;
    part_kind kind = kind_of(content_type);
    SCOPED_BUFFER text = {0};
    span_end_paragraph(self->out);
    if (kind == PART_SIGNED) {
        unwrap_signed(bytes, &text);
        add_message(self, bw_buffer_text(&text));
    } else if (kind == PART_MESSAGE) {
        add_message(self, bytes);
    } else if (kind != PART_UNKNOWN || !*content_type || !encoding_is_binary(bytes)) {
        charset_label charset = charset_parameter(bw_text_of(content_type), "charset");
        if (kind == PART_HTML && !*charset.text)
            charset = html_charset(bytes);
        convert(self, bytes, charset.text, &text);
        bagwise_error cause;
        size_t start = self->out->count;
        if (kind != PART_HTML ||
            !check(self, html_text(bw_buffer_text(&text), true, "", self->out, &cause), &cause)) {
            self->out->count = start;
            bw_put_text(self->out, span_trim(bw_buffer_text(&text)));
        }
    }
    span_end_paragraph(self->out);
    self->out->failed |= text.failed;
}

static void on_stray(void *state, bagwise_text line) {
    put_line(((gatherer *)state)->strays, line);
}

/* GMime aborts if memory runs out, so a large message is given to it only if there is room for its
 * copy and a decoded part, each in a block that doubles. */
static bool has_room_to_parse(size_t size) {
    enum { SMALL = 256 << 10, COPIES = 5 };
    if (size < SMALL)
        return true;
    void *volatile room = malloc(COPIES * size); /* which a compiler must not optimise away */
    bool found = room != NULL;
    free(room);
    return found;
}

static void add_message(gatherer *outer, bagwise_text message) {
    enum { MOST_WRAPPINGS = 8 }; /* each of which holds copies of the message */
    static const mime_visitor visitor = {on_header, wants_part, on_body, on_stray};
    if (outer->depth > MOST_WRAPPINGS)
        return;
    SCOPED_BUFFER restored = {0};
    SCOPED_BUFFER strays = {0};
    bw_reserve(&restored, message.size + 2);
    restore(message, &restored, &strays);
    gatherer self = *outer;
    self.depth++;
    self.strays = &strays;
    self.message = bw_buffer_text(&restored);
    self.charset = (charset_label){""};
    restored.failed |= !has_room_to_parse(restored.count);
    if (restored.count && !restored.failed &&
        !self.module->walk_message(self.message, &visitor, &self))
        on_body(&self, "", bw_buffer_text(&restored));
    convert_raw(&self, span_trim(bw_buffer_text(&strays)), self.out);
    self.out->failed |= restored.failed || strays.failed;
    outer->failed |= self.failed;
}

bool mail_text(bagwise_text message, const char *charset, bagwise_buffer *out,
               bagwise_error *error) {
    gatherer self = {.module = mail_load(error), .out = out, .given = charset, .error = error};
    if (!self.module)
        return false;
    add_message(&self, message);
    return !self.failed && (!out->failed || fail_memory(error));
}

void read_preload_mail(void *unused) {
    (void)unused;
    bagwise_error met_again;
    mail_load(&met_again);
}

/* Appends a cell so that it stays within its header, in ASCII. */
static void append_cell(const mail_module *module, read_cell_kind kind, bagwise_text cell,
                        bagwise_buffer *out) {
    SCOPED_BUFFER text = {0};
    spell_cell(&text, kind, cell);
    for (size_t i = 0; i < text.count; i++)
        if ((unsigned char)text.items[i] < ' ' || text.items[i] == '\x7F')
            text.items[i] = ' ';
    if (bw_ascii_prefix(bw_buffer_text(&text)) == text.count)
        bw_put_text(out, bw_buffer_text(&text));
    else
        module->encode_header(bw_buffer_string(&text), out);
    out->failed |= text.failed;
}

/* As the first field ends, since the "From " line is the mailbox's own. */
static const char *line_end_of(bagwise_text message) {
    if (span_starts(message, "From "))
        span_take_line(&message, true);
    bagwise_text text = span_trim(message);
    if (!span_find(text, "\n") && span_find(text, "\r"))
        return "\r";
    const char *feed = span_find(message, "\n");
    return feed && feed > message.data && feed[-1] == '\r' ? "\r\n" : "\n";
}

bool mail_annotate(bagwise_text message, const read_options *options, const bagwise_text *cells,
                   bagwise_buffer *out, bagwise_error *error) {
    const mail_module *module = mail_load(error);
    if (!module)
        return false;
    const char *name = options->added->name, *line_end = line_end_of(message);
    char header[80];
    int size = snprintf(header, sizeof header,
                        option_is(name, "predicted") ? "%s:" : "%s-%s:", OUR_HEADER, name);
    if (field_name(bw_text_of(header)).size != (size_t)size - 1 || strchr(header, ' '))
        return fail_usage(error, "a header's name is one short word in ASCII; change `as`");
    header[size - 1] = '\0';
    bool cr_ends = strcmp(line_end, "\r") == 0, is_ours = false, is_ended = true;
    for (bagwise_text rest = message; rest.size; message = rest) {
        bagwise_text line = span_take_line(&rest, cr_ends);
        if (!line.size)
            break;
        if (!continues_field(line))
            is_ours = span_is_caseless(field_name(span_trim(line)), header);
        if (is_ours)
            continue;
        bw_put_text(out, span_between(line.data, rest.data));
        is_ended = rest.data > span_end(line);
    }
    bw_format(out, "%s%s: ", is_ended ? "" : line_end, header);
    for (size_t i = 0; i < options->added_count; i++) {
        if (i) /* the header's own name says whose answer this is */
            bw_format(out, i < 2 ? "; %s=" : "; %s_%zu=", i % 2 ? "confidence" : "predicted",
                      i / 2 + 1);
        append_cell(module, options->added[i].kind, cells[i], out);
    }
    bw_put(out, line_end);
    bw_put_text(out, message);
    return true;
}

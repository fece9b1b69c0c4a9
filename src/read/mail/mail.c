#include "read/mail/mail.h"

#include "read/document/document.h"
#include "read/module/mail.h"

#include <pthread.h>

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

bagwise_text field_name(bagwise_text line) {
    size_t size = 0;
    while (size < line.size && (signed char)line.data[size] > ' ' && line.data[size] != ':')
        size++;
    return (bagwise_text){line.data,
                          span_starts(span_trim(span_after(line, size)), ":") ? size : 0};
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

static void convert(gatherer *self, bagwise_text bytes, const char *declared, bagwise_buffer *out) {
    self->failed |=
        !encoding_append(out, bytes, *declared ? declared : self->given, NULL, NULL, self->error);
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
        const char *charset = charset_of_label(memcpy(label.text, value.data + 2, size));
        /* GMime converts with iconv, which has Windows's Japanese signs under other names. */
        bw_format(out, "?%s",
                  span_in(bw_text_of(charset), "euc-jp x-euc-jp")           ? "EUC-JP-MS"
                  : span_in(bw_text_of(charset), "iso-2022-jp csiso2022jp") ? "ISO-2022-JP-3"
                                                                            : charset);
        value = span_after(value, 1 + size);
    }
}

static void add_header(gatherer *self, const char *name, const char *raw) {
    if (is_later_note(bw_text_of(name)))
        return;
    SCOPED_BUFFER utf8 = {0};
    SCOPED_BUFFER value = {0};
    convert_raw(self, bw_text_of(raw), &utf8);
    prepare_value(bw_text_of(bw_buffer_string(&utf8)), &value);
    encoding_mend(self->out, bw_text_of(name));
    bw_put(self->out, ": ");
    if (span_find(bw_buffer_text(&value), "=?")) {
        SCOPED_BLOCK char *text =
            mail_lib->g_mime_utils_header_decode_text(NULL, bw_buffer_string(&value));
        encoding_mend(self->out, bw_text_of(text));
    } else {
        bw_put_text(self->out, bw_buffer_text(&value));
    }
    bw_put(self->out, "\n");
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

static void add_body(gatherer *self, const char *content_type, bagwise_text bytes) {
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
        bagwise_error ignored; /* a stranger's bytes must not stop the mail */
        size_t start = self->out->count;
        if (kind != PART_HTML || !html_text(bw_buffer_text(&text), true, "", self->out, &ignored)) {
            self->out->count = start;
            bw_put_text(self->out, span_trim(bw_buffer_text(&text)));
        }
    }
    span_end_paragraph(self->out);
}

static const char *raw_value(GMimeHeader *header) {
    const char *value = header ? mail_lib->g_mime_header_get_raw_value(header) : NULL;
    return value ? value : "";
}

static const char *value_of(void *part, const char *name) {
    GMimeHeaderList *headers = mail_lib->g_mime_object_get_header_list(part);
    return raw_value(mail_lib->g_mime_header_list_get_header(headers, name));
}

/* GMime knows only the tidy spellings, without quotes or a semicolon. */
static bool is_encoded_as(void *part, const char *name) {
    return strcasestr(value_of(part, "Content-Transfer-Encoding"), name);
}

/* Where the boundary never comes, all of the body is prologue. If that starts with a boundary of
 * its own, as it stands or once it is decoded, it is read as a message. */
static void add_prologue(gatherer *self, void *parts) {
    const char *prologue = mail_lib->g_mime_multipart_get_prologue(parts);
    if (!prologue)
        return;
    SCOPED_BUFFER body = {0}, message = {0};
    bw_put(&body, prologue);
    bool encoded =
        !strstr(bw_buffer_string(&body), "--") && body.count > 1 && is_encoded_as(parts, "base64");
    if (encoded)
        mail_lib->g_base64_decode_inplace(body.items, &body.count);
    const char *text = bw_buffer_string(&body), *first = text + strspn(text, "\r\n");
    bagwise_text boundary = {first, 0};
    if (strncmp(first, "--", 2) == 0)
        boundary = (bagwise_text){first + 2, strcspn(first + 2, " \"\\\r\n")};
    const char *declared = mail_lib->g_mime_object_get_content_type_parameter(parts, "boundary");
    if (!boundary.size || (!encoded && declared && span_is(boundary, declared))) {
        add_body(self, "", bw_buffer_text(&body));
        return;
    }
    bw_format(&message, "Content-Type: multipart/mixed; boundary=\"%.*s\"\n\n%s",
              (int)boundary.size, boundary.data, text);
    add_body(self, "message/rfc822", bw_buffer_text(&message));
}

static void add_leaf(gatherer *self, void *part) {
    GMimeDataWrapper *content = mail_lib->g_mime_part_get_content(part);
    const char *type = value_of(part, "Content-Type");
    if (!content || kind_of(type) == PART_OTHER)
        return;
    if (is_encoded_as(part, "base64"))
        mail_lib->g_mime_data_wrapper_set_encoding(content, GMIME_CONTENT_ENCODING_BASE64);
    if (is_encoded_as(part, "quoted-printable"))
        mail_lib->g_mime_data_wrapper_set_encoding(content, GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE);
    void *memory = mail_lib->g_mime_stream_mem_new();
    mail_lib->g_mime_data_wrapper_write_to_stream(content, memory);
    const GByteArray *bytes = mail_lib->g_mime_stream_mem_get_byte_array(memory);
    if (bytes->len)
        add_body(self, type, (bagwise_text){(const char *)bytes->data, bytes->len});
    mail_lib->g_object_unref(memory);
}

static bool is_a(void *part, GType (*type)(void)) {
    return mail_lib->g_type_check_instance_is_a(part, type());
}

/* `part` is any GMimeObject, or NULL. */
static void add_part(gatherer *self, void *part, int depth) {
    enum { DEEPEST = 64 };
    if (!part || depth > DEEPEST)
        return;
    GMimeHeaderList *headers = mail_lib->g_mime_object_get_header_list(part);
    for (int i = 0; i < mail_lib->g_mime_header_list_get_count(headers); i++) {
        GMimeHeader *header = mail_lib->g_mime_header_list_get_header_at(headers, i);
        add_header(self, mail_lib->g_mime_header_get_name(header), raw_value(header));
    }
    if (is_a(part, mail_lib->g_mime_message_get_type)) {
        add_part(self, mail_lib->g_mime_message_get_mime_part(part), depth + 1);
    } else if (is_a(part, mail_lib->g_mime_message_part_get_type)) {
        add_part(self, mail_lib->g_mime_message_part_get_message(part), depth + 1);
    } else if (is_a(part, mail_lib->g_mime_multipart_get_type)) {
        int count = mail_lib->g_mime_multipart_get_count(part);
        for (int i = 0; i < count; i++)
            add_part(self, mail_lib->g_mime_multipart_get_part(part, i), depth + 1);
        if (!count)
            add_prologue(self, part);
    } else if (is_a(part, mail_lib->g_mime_part_get_type)) {
        add_leaf(self, part);
    }
}

/* Finds the lines of a part's header that are no field. */
static void on_warning(gint64 offset, GMimeParserWarning warning, const char *item, void *data) {
    (void)item;
    gatherer *self = data;
    bagwise_text rest = span_after(self->message, bw_min((size_t)offset, self->message.size));
    if (warning == GMIME_CRIT_INVALID_HEADER_NAME && rest.size)
        put_line(self->strays, span_take_until(&rest, '\n'));
}

/* NULL if the message does not start with a header. */
static GMimeMessage *parse_message(gatherer *self) {
    GMimeStream *memory =
        mail_lib->g_mime_stream_mem_new_with_buffer(self->message.data, self->message.size);
    GMimeParser *parser = mail_lib->g_mime_parser_new_with_stream(memory);
    GMimeParserOptions *options = mail_lib->g_mime_parser_options_new();
    mail_lib->g_mime_parser_options_set_warning_callback(options, on_warning, self);
    GMimeMessage *parsed = mail_lib->g_mime_parser_construct_message(parser, options);
    mail_lib->g_mime_parser_options_free(options);
    mail_lib->g_object_unref(parser);
    mail_lib->g_object_unref(memory);
    return parsed;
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
    out_of_memory |= !has_room_to_parse(restored.count);
    GMimeMessage *parsed = restored.count && !out_of_memory ? parse_message(&self) : NULL;
    add_part(&self, parsed, 0);
    if (parsed)
        mail_lib->g_object_unref(parsed);
    else if (restored.count)
        add_body(&self, "", bw_buffer_text(&restored));
    convert_raw(&self, span_trim(bw_buffer_text(&strays)), self.out);
    outer->failed |= self.failed;
}

bool mail_text(bagwise_text message, const char *charset, bagwise_buffer *out,
               bagwise_error *error) {
    gatherer self = {.out = out, .given = charset, .error = error};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!mail_load(error))
        return false;
    pthread_once(&once, mail_lib->g_mime_init);
    add_message(&self, message);
    return !self.failed;
}

void read_preload_mail(void *unused) {
    (void)unused;
    bagwise_error met_again;
    mail_load(&met_again);
}

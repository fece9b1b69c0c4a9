#include "read/mail/mail.h"

#include "read/answer.h"
#include "read/document/html.h"
#include "read/libraries.h"
#include "read/stream/sniff.h"

#define OUR_HEADER "X-Bagwise"

enum { DEEPEST = 64 };

static bool is_verdict(const char *name) {
    return g_ascii_strcasecmp(name, OUR_HEADER) == 0 || g_ascii_strcasecmp(name, "X-Spam") == 0 ||
           g_ascii_strcasecmp(name, "X-Bogosity") == 0 ||
           span_starts_caseless(span_of(name), "X-Spam-");
}

/* A mail client adds these as a message is read and filed, and `forget` must still know it. */
static bool is_mailbox_state(const char *name) {
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return word_in(lower, "status x-status x-keywords x-uid x-mozilla-status x-mozilla-status2 "
                          "x-mozilla-keys content-length");
}

static void append_headers(GMimeObject *object, GString *out) {
    GMimeHeaderList *headers = gmime()->object_get_header_list(object);
    for (int i = 0; i < gmime()->header_list_get_count(headers); i++) {
        GMimeHeader *header = gmime()->header_list_get_header_at(headers, i);
        const char *name = gmime()->header_get_name(header);
        if (is_verdict(name) || is_mailbox_state(name))
            continue;
        const char *value = gmime()->header_get_value(header);
        encoding_append(out, span_of(name));
        encoding_append(g_string_append(out, ": "), span_of(value ? value : ""));
        g_string_append_c(out, '\n');
    }
}

static void append_body(GMimePart *part, GString *out) {
    GMimeObject *object = (GMimeObject *)part;
    GMimeContentType *type = gmime()->object_get_content_type(object);
    GMimeDataWrapper *content = gmime()->part_get_content(part);
    if (!content || !gmime()->content_type_is_type(type, "text", "*"))
        return;
    GMimeStream *memory = gmime()->stream_mem_new();
    gmime()->data_wrapper_write_to_stream(content, memory);
    const GByteArray *bytes = gmime()->stream_mem_get_byte_array((GMimeStreamMem *)memory);
    g_autoptr(GString) text = g_string_new(NULL);
    if (bytes->len)
        encoding_append_declared(text, (read_text){(const char *)bytes->data, bytes->len},
                                 gmime()->content_type_get_parameter(type, "charset"));
    gmime()->g_object_unref(memory);
    span_end_paragraph(out);
    if (!gmime()->content_type_is_type(type, "text", "html") ||
        !html_text(span_in(text), true, out))
        span_append(out, span_in(text));
    span_end_paragraph(out);
}

static bool is_a(GMimeObject *object, GType type) {
    return gmime()->g_type_check_instance_is_a((GTypeInstance *)object, type);
}

static void append_object(GMimeObject *object, int depth, GString *out) {
    if (!object || depth > DEEPEST)
        return;
    append_headers(object, out);
    if (is_a(object, gmime()->message_get_type())) {
        append_object(gmime()->message_get_mime_part((GMimeMessage *)object), depth + 1, out);
    } else if (is_a(object, gmime()->message_part_get_type())) {
        GMimeMessage *inner = gmime()->message_part_get_message((GMimeMessagePart *)object);
        append_object((GMimeObject *)inner, depth + 1, out);
    } else if (is_a(object, gmime()->multipart_get_type())) {
        GMimeMultipart *parts = (GMimeMultipart *)object;
        int count = gmime()->multipart_get_count(parts);
        for (int i = 0; i < count; i++)
            append_object(gmime()->multipart_get_part(parts, i), depth + 1, out);
        /* Where the boundary never comes, all of the body is prologue. */
        const char *prologue = count ? NULL : gmime()->multipart_get_prologue(parts);
        if (prologue)
            encoding_append(out, span_of(prologue));
    } else if (is_a(object, gmime()->part_get_type())) {
        append_body((GMimePart *)object, out);
    }
}

static read_text without_envelope(read_text message) {
    if (span_starts(message, BYTE_ORDER_MARK))
        message = span_between(message.data + strlen(BYTE_ORDER_MARK), span_end(message));
    if (span_starts(message, "From "))
        span_take_line(&message, false);
    return message;
}

static bool is_our_header(read_text line) {
    if (!span_starts_caseless(line, OUR_HEADER))
        return false;
    return span_starts(span_trim(span_between(line.data + strlen(OUR_HEADER), span_end(line))),
                       ":");
}

/* Copies the header, less our own fields, and returns the blank line and the body. */
static read_text copy_header(read_text rest, GString *out) {
    for (bool dropping = false; rest.size;) {
        read_text from_here = rest, line = span_take_line(&rest, false);
        if (!line.size)
            return from_here;
        if (*line.data != ' ' && *line.data != '\t')
            dropping = is_our_header(line);
        if (!dropping)
            span_append(out, span_between(line.data, rest.data));
    }
    return rest;
}

/* GMime drops what is no field, such as a body with no blank line before it. */
static void append_strays(read_text rest, GString *out) {
    for (read_text line; (line = span_take_line(&rest, false)).size;)
        if (!g_ascii_isspace(*line.data) && !sniff_header_field(line) && !is_our_header(line))
            encoding_append(g_string_append_c(out, '\n'), line);
}

void mail_text(read_text message, GString *out) {
    /* GMime would take a message whose lines end in CR alone for one long header. */
    g_autofree char *with_line_feeds = NULL;
    if (message.size && !memchr(message.data, '\n', message.size)) {
        message.data = with_line_feeds = g_memdup2(message.data, message.size);
        for (char *at = with_line_feeds; at < with_line_feeds + message.size; at++)
            if (*at == '\r')
                *at = '\n';
    }
    message = without_envelope(message);
    GMimeStream *memory = gmime()->stream_mem_new_with_buffer(message.data, message.size);
    GMimeParser *parser = gmime()->parser_new_with_stream(memory);
    GMimeMessage *parsed = gmime()->parser_construct_message(parser, NULL);
    if (parsed) {
        append_object((GMimeObject *)parsed, 0, out);
        append_strays(message, out);
        gmime()->g_object_unref(parsed);
    } else {
        g_autoptr(GString) plain = g_string_new(NULL);
        span_append(plain, copy_header(message, plain));
        encoding_append(out, span_in(plain));
    }
    gmime()->g_object_unref(parser);
    gmime()->g_object_unref(memory);
}

static void append_label(read_text label, GString *out) {
    g_autofree char *text = g_strndup(label.size ? label.data : "", label.size);
    bool plain = true;
    for (char *at = text; *at; at++) {
        if (g_ascii_iscntrl(*at))
            *at = ' ';
        plain &= g_ascii_isprint(*at);
    }
    if (plain) {
        g_string_append(out, text);
        return;
    }
    g_autofree char *encoded = gmime()->utils_header_encode_text(NULL, text, "utf-8");
    g_string_append(out, encoded);
}

void mail_annotate(read_text message, const read_answer *answer, GString *out) {
    read_text rest = without_envelope(message), first = span_take_line(&rest, false);
    const char *line_end = rest.data - span_end(first) == 2 ? "\r\n" : "\n";
    size_t start = out->len;
    read_text body = copy_header(message, out);
    if (out->len > start && out->str[out->len - 1] != '\n')
        g_string_append(out, line_end);
    append_label(answer->label, g_string_append(out, OUR_HEADER ": "));
    answer_append_confidence(g_string_append(out, "; " CONFIDENCE "="), answer->confidence);
    span_append(g_string_append(out, line_end), body);
}

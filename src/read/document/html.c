#include "read/document/html.h"

#include "read/libraries.h"
#include "read/stream/encoding.h"

enum { DEEPEST = 5000 };

static const char unseen[] = "script style template";
static const char in_line[] = "a abbr b bdi bdo big cite code data del dfn em font i ins kbd mark "
                              "nobr q s samp small span strike strong sub sup time tt u var wbr";

typedef struct gatherer {
    htmlParserCtxt *context;
    GString *out, *links;
    char *charset;
    size_t depth, unseen;
    bool too_deep;
} gatherer;

static void mark_edge(gatherer *self, const char *name) {
    if (word_in(name, "td th img"))
        g_string_append_c(self->out, ' ');
    else if (strcmp(name, "br") != 0 && !word_in(name, in_line))
        span_end_paragraph(self->out);
}

static void note_attribute(gatherer *self, const char *element, const char *name,
                           const char *value) {
    if (self->links && word_in(name, "href src") && g_ascii_strncasecmp(value, "data:", 5) != 0)
        g_string_append(g_string_append_c(self->links, '\n'), value);
    if (self->charset || strcmp(element, "meta") != 0)
        return;
    const char *declared = strcasestr(value, "charset=");
    if (strcmp(name, "charset") == 0)
        self->charset = g_strdup(value);
    else if (declared)
        self->charset = g_strdup(declared + strlen("charset="));
}

static void on_start(void *data, const xmlChar *tag, const xmlChar **attributes) {
    gatherer *self = data;
    const char *name = (const char *)tag;
    self->unseen += word_in(name, unseen);
    mark_edge(self, name);
    if (strcmp(name, "br") == 0)
        g_string_append_c(self->out, '\n');
    for (; attributes && *attributes; attributes += 2)
        if (attributes[1])
            note_attribute(self, name, (const char *)attributes[0], (const char *)attributes[1]);
    /* libxml2 searches all the open elements at each end tag. */
    if (++self->depth > DEEPEST) {
        self->too_deep = true;
        libxml()->xmlStopParser(self->context);
    }
}

static void on_end(void *data, const xmlChar *tag) {
    gatherer *self = data;
    self->depth -= self->depth > 0;
    self->unseen -= self->unseen && word_in((const char *)tag, unseen);
    mark_edge(self, (const char *)tag);
}

static void on_text(void *data, const xmlChar *text, int size) {
    gatherer *self = data;
    if (self->unseen)
        return;
    size_t at = self->out->len;
    if ((!at || self->out->str[at - 1] == '\n') &&
        !span_trim((read_text){(const char *)text, (size_t)size}).size)
        return;
    span_append(self->out, (read_text){(const char *)text, (size_t)size});
    for (; at < self->out->len; at++)
        if (g_ascii_isspace(self->out->str[at]))
            self->out->str[at] = ' ';
}

/* libxml2 would stop at a NUL, and take Word's <![if ...]> and <![endif]> for text. */
static void blank_out_traps(GString *page) {
    enum { LONGEST_CONDITION = 80 };
    const char *end = page->str + page->len;
    for (char *nul = page->str; (nul += strlen(nul)) < end;)
        *nul = ' ';
    for (char *at = page->str; (at = memmem(at, (size_t)(end - at), "<![", 3)); at++) {
        read_text tag = {at, MIN((size_t)(end - at), LONGEST_CONDITION)};
        const char *close = memchr(at, '>', tag.size);
        if (close && close[-1] == ']' &&
            (span_starts(tag, "<![if") || span_starts(tag, "<![endif")))
            memset(at, ' ', (size_t)(close + 1 - at));
    }
}

/* Returns the charset that the page declares, if any, for the caller to free. */
static char *gather(read_text utf8, bool links, GString *out, bool *too_deep) {
    g_autoptr(GString) targets = g_string_new(NULL);
    gatherer self = {.context = libxml()->htmlCreateMemoryParserCtxt(utf8.data, (int)utf8.size),
                     .out = out,
                     .links = links ? targets : NULL};
    if (!self.context)
        return NULL;
    *self.context->sax = (htmlSAXHandler){.startElement = on_start,
                                          .endElement = on_end,
                                          .characters = on_text,
                                          .ignorableWhitespace = on_text};
    self.context->userData = &self;
    libxml()->htmlCtxtUseOptions(self.context, HTML_PARSE_NONET | HTML_PARSE_NOERROR |
                                                   HTML_PARSE_NOWARNING | HTML_PARSE_IGNORE_ENC |
                                                   XML_PARSE_HUGE);
    libxml()->xmlSwitchEncoding(self.context, XML_CHAR_ENCODING_UTF8);
    libxml()->htmlParseDocument(self.context);
    libxml()->htmlFreeParserCtxt(self.context);
    span_append(out, span_in(targets));
    *too_deep = self.too_deep;
    return self.charset;
}

bool html_text(read_text page, bool links, GString *out) {
    bool too_deep = false;
    size_t start = out->len;
    g_autoptr(GString) utf8 = g_string_new(NULL);
    encoding_append(utf8, page);
    blank_out_traps(utf8);
    g_autofree char *charset = gather(span_in(utf8), links, out, &too_deep);
    if (charset && !encoding_is_utf8(page)) {
        encoding_append_declared(g_string_truncate(utf8, 0), page, charset);
        blank_out_traps(utf8);
        g_free(gather(span_in(utf8), links, g_string_truncate(out, start), &too_deep));
    }
    return !too_deep;
}
